import { expect } from "vitest";
import { acceptedTexts, hear } from "./deliveries.ts";
import { refusal } from "./spec.ts";

export const SUPERSEDED = refusal(409, "outside_window", { channel_code: "superseded" });
export const TURN_ENDED = refusal(409, "outside_window", { channel_code: "turn_ended" });

/** The turn routes of a client. Its claims have no merge window unless they ask for one. */
export function turnsOf(app) {
  const act =
    (verb) =>
    ({ id }, body = {}) =>
      app.post(`/v1/turns/${id}/${verb}`, body);
  async function claim(body = {}) {
    const answer = await app.post("/v1/turns/claim", { merge_window_ms: 0, ...body });
    expect(answer.status, answer.text).toBe(200);
    return answer.body.data;
  }
  return {
    claim,
    /** Waits for one turn. */
    async next(body = {}) {
      const [turn] = await claim({ wait: 20, ...body });
      expect(turn).toBeDefined();
      return turn;
    },
    answer: act("answer"),
    extend: act("extend"),
    release: act("release"),
    get: async ({ id }, query = "") => (await app.get(`/v1/turns/${id}?${query}`)).body,
    list: async (query = "") => (await app.get(`/v1/turns?${query}`)).body.data,
  };
}

/** A chat whose person has written "Hello", with its turn routes. */
export async function turnChat(cluster, kind = "liveChat") {
  const chat = await cluster[kind]();
  const { app, person, conversation } = chat;
  return {
    ...chat,
    ...turnsOf(app),
    async say(...texts) {
      for (const text of texts) await hear(app, person, text);
    },
    sent: () => acceptedTexts(app, conversation),
    control: (control) => app.patch(`/v1/conversations/${conversation}`, { control }),
    verdict: async () => (await app.get(`/v1/conversations/${conversation}/trace`)).body.verdict,
  };
}
