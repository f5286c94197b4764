"""A webhook agent on Python's standard library. Run it beside `npm start`: python3 examples/python/agent.py"""

import hashlib
import hmac
import json
import os
import re
import signal
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

BASE = os.environ.get("SWITCHBOARD_URL", "http://127.0.0.1:8080").rstrip("/")
MAX_BODY = 2**22


def call(method, path, key=None, body=None):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    request = Request(BASE + path, body and json.dumps(body).encode(), headers, method=method)
    try:
        with urlopen(request, timeout=30) as response:
            return json.load(response)
    except HTTPError as refusal:
        sys.exit(f"{method} {path} was refused: {refusal.read().decode()}")
    except URLError:
        sys.exit(f"Nothing answers at {BASE}. Is `npm start` running?")


def verify(header, body, secret):
    """Whether Switchboard signed these bytes in the last 5 minutes. While a secret is rotated there are two v1."""
    signed_at = re.match(r"t=([0-9]{1,12}),", header)
    if not signed_at or abs(time.time() - int(signed_at[1])) > 300:
        return False
    expected = hmac.new(secret.encode(), f"t.{signed_at[1]}.".encode() + body, hashlib.sha256).hexdigest()
    return any(hmac.compare_digest(given, expected) for given in re.findall(r",v1=([0-9a-f]{64})", header))


def answer(message):
    """Your agent goes here. It has 10 seconds."""
    content = message["content"]
    return f"You said: {content['text']}" if content["type"] == "text" else "I can only read text."


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or int(length) > MAX_BODY:
            return self.send_error(413)
        body = self.rfile.read(int(length))
        if not verify(self.headers.get("Service-Signature", ""), body, endpoint["secret"]):
            return self.send_error(401, "Bad signature")
        # A reply is sent once, even if its event is delivered twice.
        reply = json.dumps({"reply": answer(json.loads(body)["data"]["message"])}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


key = os.environ.get("SWITCHBOARD_KEY") or call("POST", "/v1/sandbox/keys", body={"name": "Python agent"})["key"]
server = ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("AGENT_PORT", 0))), Webhook)
url = os.environ.get("WEBHOOK_URL") or f"http://127.0.0.1:{server.server_port}/"
endpoint = call("POST", "/v1/webhook_endpoints", key, {"url": url, "events": ["message.received"]})
signal.signal(signal.SIGTERM, signal.default_int_handler)
try:
    for sender in call("GET", "/v1/senders", key)["data"]:
        print(f"Open {sender['address']['link']} and say something.", flush=True)
    server.serve_forever()
except KeyboardInterrupt:
    pass
finally:
    # An endpoint left behind would be retried for 3 days.
    call("DELETE", f"/v1/webhook_endpoints/{endpoint['id']}", key)
