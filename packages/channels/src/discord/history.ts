import { pause } from "@switchboard/shared/util/async";
import type { APIMessage } from "discord-api-types/v10";
import type { Chat } from "../channel.ts";
import { listOf } from "../untrusted.ts";
import { channelIn, compareIds, idAt, snowflake } from "./ids.ts";
import type { Call, DiscordFailure } from "./rest.ts";

const PAGE = 100;

/** A channel's messages after `since`, oldest first. Past the first page, it waits out a rate limit rather than begin again. */
export async function readHistory(
  call: Call,
  channel: string,
  since: number,
  signal: AbortSignal,
): Promise<APIMessage[] | DiscordFailure> {
  const messages: APIMessage[] = [];
  for (;;) {
    const query = { after: messages.at(-1)?.id ?? idAt(since), limit: String(PAGE) };
    const page = await call<APIMessage[]>("GET", `/channels/${channel}/messages`, { query });
    if (page.kind === "limited" && messages.length > 0 && !signal.aborted) {
      await pause(page.waitMs, signal);
      continue;
    }
    if (page.kind !== "ok") return page;
    const newer = listOf(page.result).filter((it) => typeof it?.id === "string" && compareIds(it.id, query.after) > 0);
    messages.push(...newer.sort((a, b) => compareIds(a.id, b.id)));
    if (newer.length < PAGE) return messages;
  }
}

/** The channel of a chat's messages. A direct chat's is known once its person has written. */
export async function channelOf(
  call: Call,
  { topic, replyAddress, recipient }: Pick<Chat, "topic" | "replyAddress" | "recipient">,
): Promise<string | DiscordFailure> {
  const known = topic ?? replyAddress ?? channelIn(recipient);
  if (known) return known;
  const opened = await call<{ id: string }>("POST", "/users/@me/channels", { body: { recipient_id: recipient } });
  return opened.kind === "ok" ? snowflake(opened.result.id) : opened;
}
