import { expect } from "vitest";

export const soon = (read) => expect.poll(read, { timeout: 15_000, interval: 25 });

/** A chat on a line of its own, with the ways in which these tests look at it. */
export async function openLine(cluster, options = {}) {
  const chat = await cluster.lineChat(options);
  const { app, line, person, conversation } = chat;
  return {
    ...chat,
    change: (changes) => cluster.simulate("PATCH", `/lines/${line.id}`, changes),
    fault: (fault) => cluster.fault({ line: line.id, ...fault }),
    async calls(method) {
      const { data } = await cluster.simulate("GET", `/lines/${line.id}/calls`);
      return data.filter((call) => call.method === method).map(({ body }) => body);
    },
    can: async () => (await app.get(`/v1/capabilities?conversation=${conversation}`)).body,
    standing: async () => (await app.get(`/v1/senders/${chat.sender.id}`)).body,
    texts: async () => (await person.received()).map(({ text }) => text),
    /** Everything received up to a text. */
    async heardUpTo(text) {
      await app.nextEvent("message.received", ({ data }) => data.message.content.text === text);
      return (await app.events("type=message.received")).map(({ data }) => data.message);
    },
  };
}

export const textsOf = (messages) => messages.map(({ content }) => content.text ?? content.type);
