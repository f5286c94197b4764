// An agent that repeats what it is told. Run it beside `npm start`: node examples/echo/agent.mjs
const base = process.env.SWITCHBOARD_URL ?? "http://127.0.0.1:8080";
let key = process.env.SWITCHBOARD_KEY;

/** Tries again while the service is away or busy. A turn takes one answer, so a repeat cannot double it. */
async function call(method, path, body) {
  const request = { method, headers: { authorization: `Bearer ${key}` }, body: JSON.stringify(body) };
  const away = { error: { message: `Nothing answers at ${base}.`, hint: "Is `npm start` running?", retry_after: 2 } };
  const answer = await fetch(base + path, request)
    .then((response) => response.json())
    .catch(() => away);
  if (answer.error) console.error(answer.error.message, answer.error.hint);
  if (!answer.error?.retry_after) return answer;
  await new Promise((resolve) => setTimeout(resolve, answer.error.retry_after * 1000));
  return call(method, path, body);
}

key ??= (await call("POST", "/v1/sandbox/keys", { name: "Echo" })).key ?? process.exit(1);
const senders = (await call("GET", "/v1/senders")).data ?? process.exit(1);
for (const { channel, address } of senders) {
  console.log(`Open ${address.link}${channel === "telegram" ? " and tap Start, then" : " and"} say something.`);
}

for (;;) {
  // A turn is all that one person has written since they were last answered.
  const turns = (await call("POST", "/v1/turns/claim", { wait: 30, merge_window_ms: 300 })).data ?? process.exit(1);
  for (const { id, text } of turns) {
    // If they have written again meanwhile, this is refused, and the next turn has all their messages.
    const { error } = await call("POST", `/v1/turns/${id}/answer`, { reply: text });
    if (!error) console.log(`Echoed ${JSON.stringify(text)}`);
    else if (error.type !== "outside_window") await call("POST", `/v1/turns/${id}/release`, { error: error.message });
  }
}
