import type { TurnObject } from "@switchboard/client";
import { Pool } from "undici";

const CLAIMS = 4;

/** Echoes turns until it is stopped. Gives the way to stop it. */
export function echoTurns({ url, key }: { url: string; key: string }): () => Promise<void> {
  const pool = new Pool(url);
  async function post(path: string, body: object) {
    const headers = { authorization: `Bearer ${key}` };
    const response = await pool.request({ method: "POST", path, headers, body: JSON.stringify(body) });
    if (response.statusCode >= 300) throw new Error(`${path}: ${await response.body.text()}`);
    return response.body.json();
  }
  async function claimAndAnswer(): Promise<never> {
    for (;;) {
      const claimed = await post("/v1/turns/claim", { wait: 30, limit: 100, merge_window_ms: 0 });
      const turns = (claimed as { data: TurnObject[] }).data;
      await Promise.all(turns.map(({ id, text }) => post(`/v1/turns/${id}/answer`, { reply: text })));
    }
  }
  for (let loop = 0; loop < CLAIMS; loop++) {
    claimAndAnswer().catch((error) => {
      if (!pool.destroyed) throw error;
    });
  }
  return () => pool.destroy();
}
