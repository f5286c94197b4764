import { randomInt } from "node:crypto";

export async function simulatorCall(url, method, path, body) {
  const response = await fetch(url + path, { method, body: body && JSON.stringify(body) });
  const answer = await response.json();
  if (!response.ok) throw new Error(`The simulator refused ${method} ${path}: ${JSON.stringify(answer)}`);
  return answer;
}

/** Someone with a phone, talking to one bot of the simulator (by default the sandbox's), or to the line or number at `url`. */
export function createPerson(url, bot, id = randomInt(1_000_000, 2 ** 47)) {
  const path = `/people/${encodeURIComponent(id)}/messages`;
  const read = async (query) => (await simulatorCall(url, "GET", `${path}?${query}${bot ? `&bot=${bot}` : ""}`)).data;
  let seen = 0;
  const person = {
    id,
    address: String(id),
    chat: (query = "") =>
      simulatorCall(url, "GET", `${path.replace(/messages$/, "chat")}?${query}${bot ? `&bot=${bot}` : ""}`),
    act: (action) => simulatorCall(url, "POST", path, { bot, ...action }),
    say: (text, more = {}) => person.act({ text, ...more }),
    /** The same person, talking to another bot. */
    on: (other) => createPerson(url, other, id),
    /** Everything they have been sent so far. */
    received: () => read("after=0"),
    /** Waits for the oldest message that `next` has not given yet. */
    async next() {
      for (;;) {
        const [message] = await read(`after=${seen}&wait=20`);
        if (!message) continue;
        seen = message.id;
        return message;
      }
    },
    async nextTexts(count) {
      const texts = [];
      while (texts.length < count) texts.push((await person.next()).text);
      return texts;
    },
  };
  return person;
}
