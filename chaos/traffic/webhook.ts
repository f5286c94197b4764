import { type History, numberOf } from "../history.ts";
import type { Random } from "../random.ts";
import { startMockServer } from "./mock-server.ts";
import type { SlowAgent } from "./slow-agent.ts";

interface ChannelFailure {
  kind: "500" | "hang" | "reset";
  share: number;
  hangMs: number;
}

export type Webhook = Awaited<ReturnType<typeof startWebhook>>;

/** An agent that echoes in its reply. It does so however often an event comes: dropping repeats is the service's job. */
export async function startWebhook({ written, posts }: History, random: Random, slowAgent: SlowAgent) {
  let trouble: ChannelFailure | undefined;

  const { url } = await startMockServer<{ data: { message: { content: { text: string } } } }>((post) => {
    const { text } = post.body.data.message.content;
    const route = written[numberOf(text)]?.route;
    const reply = route === "reply" ? { reply: text } : {};
    const fault = trouble && random.chance(trouble.share) ? trouble : undefined;
    const delayMs = fault?.kind === "hang" ? fault.hangMs : random.between(10, 60);
    posts.push({ text, at: Date.now(), answered: !fault });
    if (fault?.kind === "reset") setTimeout(post.reset, delayMs);
    else if (fault?.kind === "500") setTimeout(post.answer, delayMs, 500, reply);
    else setTimeout(post.answer, delayMs, route === "held" ? 202 : 200, reply);
    if (route === "held" && !fault) void slowAgent.take(String(post.headers["service-delivery"]), text);
  });

  return {
    url,
    setTrouble(next?: ChannelFailure) {
      trouble = next;
    },
  };
}
