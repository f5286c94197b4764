import { randomInt } from "node:crypto";
import type { Addresses, Person, ReceivedMessage } from "./types.d.ts";

const DEFAULT_TIMEOUT_MS = 10_000;
/** The simulator holds a request no longer. */
const LONGEST_WAIT_SECONDS = 50;

export async function joinedPerson({ url, key, simulatorUrl }: Addresses, name = "Alex"): Promise<Person> {
  const senders = await call<{ data: { channel: string; join_code?: string }[] }>(`${url}/v1/senders`, {
    headers: { authorization: `Bearer ${key}` },
  });
  const code = senders.data.find(({ channel }) => channel === "telegram")?.join_code;
  if (!code) throw new Error("This key has no sandbox bot to join: give a test key of a service with the simulator.");

  const address = `${randomInt(1_000_000, 2 ** 47)}`;
  const messages = `${simulatorUrl}/people/${address}/messages`;
  const read = async (after: number, wait = 0) =>
    (await call<{ data: ReceivedMessage[] }>(`${messages}?after=${after}&wait=${wait}`)).data;
  let seen = 0;

  async function act(action: Record<string, unknown>) {
    await call(messages, { method: "POST", body: JSON.stringify({ name, ...action }) });
  }

  async function next({ timeoutMs = DEFAULT_TIMEOUT_MS } = {}) {
    const deadline = performance.now() + timeoutMs;
    do {
      const seconds = Math.max(0, Math.ceil(deadline - performance.now())) / 1000;
      // Another `next` may have taken a message meanwhile.
      const message = (await read(seen, Math.min(seconds, LONGEST_WAIT_SECONDS))).find(({ id }) => id > seen);
      if (!message) continue;
      seen = message.id;
      return message;
    } while (performance.now() < deadline);
    throw new Error(`${name} was sent nothing within ${timeoutMs} ms.`);
  }

  await act({ text: `join ${code}` });
  const welcome = await next();
  return {
    address,
    act,
    next,
    say: (text) => act({ text }),
    tap: (button) => act({ tap: button }),
    received: () => read(welcome.id),
  };
}

async function call<T>(url: string, request?: RequestInit): Promise<T> {
  const { origin, pathname } = new URL(url);
  const response = await fetch(url, request).catch((cause) => {
    throw new Error(`Nothing answers at ${origin}: has Switchboard been stopped?`, { cause });
  });
  if (!response.ok) throw new Error(`${pathname} answered ${response.status}: ${await response.text()}`);
  return (await response.json()) as T;
}
