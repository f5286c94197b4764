"""An agent on Python's standard library. Run it beside `npm start`: python3 examples/python/agent.py"""

import http.client, json, os, sys, time, urllib.request

base = os.environ.get("SWITCHBOARD_URL", "http://127.0.0.1:8080").rstrip("/")
key = os.environ.get("SWITCHBOARD_KEY")


def post(path, body):
    """Tries again while the service is away or busy. Prints any other refusal, and gives None for it."""
    request = urllib.request.Request(base + path, json.dumps(body).encode(), {"Authorization": f"Bearer {key}"})
    while True:
        try:
            return json.load(urllib.request.urlopen(request, timeout=60))
        except (OSError, http.client.HTTPException) as error:
            if getattr(error, "code", 503) < 500 and error.code != 429:
                return print(error.read().decode(), file=sys.stderr)
            print(f"Waiting for {base}: {error}", file=sys.stderr)
            time.sleep(int(getattr(error, "headers", {}).get("Retry-After", 2)))


if not key:
    app = post("/v1/sandbox/keys", {"name": "Python agent"}) or sys.exit(1)
    key = app["key"]
    print(f"Open {app['senders'][0]['address']['link']} and say something.", flush=True)

while True:
    claimed = post("/v1/turns/claim", {"wait": 30}) or sys.exit(1)
    for turn in claimed["data"]:
        # If the person has written again meanwhile, this is refused, and the next turn has all their messages.
        if not post(f"/v1/turns/{turn['id']}/answer", {"reply": f"You said: {turn['text']}"}):
            post(f"/v1/turns/{turn['id']}/release", {"error": "The answer was refused."})
