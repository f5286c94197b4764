// An agent that repeats what it is told. Run it beside `npm start`: node examples/echo/agent.mjs
const base = process.env.SWITCHBOARD_URL ?? "http://127.0.0.1:8080";
let key = process.env.SWITCHBOARD_KEY;

async function call(method, path, body, headers) {
  const request = { method, headers: { authorization: `Bearer ${key}`, ...headers }, body: JSON.stringify(body) };
  const answer = await fetch(base + path, request).then(
    (response) => response.json(),
    () => ({ error: { message: `Nothing answers at ${base}.`, hint: "Is `npm start` running?", retry_after: 2 } }),
  );
  if (answer.error) console.error(answer.error.message, answer.error.hint);
  if (!answer.error?.retry_after) return answer;
  await new Promise((resolve) => setTimeout(resolve, answer.error.retry_after * 1000));
  return call(method, path, body, headers);
}

key ??= (await call("POST", "/v1/sandbox/keys", { name: "Echo" })).key ?? process.exit(1);
const senders = (await call("GET", "/v1/senders")).data ?? process.exit(1);
for (const { channel, address } of senders) {
  console.log(`Open ${address.link}${channel === "telegram" ? " and tap Start, then" : " and"} say something.`);
}

for (let after = ""; ; ) {
  const events = (await call("GET", `/v1/events?type=message.received&wait=30&after=${after}`)).data ?? process.exit(1);
  for (const { id, conversation, data } of events) {
    const text = data.message.content.text ?? `(${data.message.content.type})`;
    // With the event's id as the idempotency key, a retry cannot answer twice.
    await call("POST", `/v1/conversations/${conversation.id}/messages`, { content: text }, { "idempotency-key": id });
    console.log(`Echoed ${JSON.stringify(text)}`);
    after = id;
  }
}
