import { baseIdOf } from "../files.ts";
import { idOf } from "../untrusted.ts";
// A `ts` names a message only within its channel, so our ids have both. A thread has the id of its first message.

export function messageId(channel: unknown, ts: unknown): string {
  if (!/^\d+\.\d+$/.test(idOf(ts))) throw new TypeError("A ts is not a time");
  return `${idOf(channel)}:${ts}`;
}

export function targetOf(channelMessageId: string): { channel: string; ts: string } {
  const [channel = "", ts = ""] = baseIdOf(channelMessageId).split(":");
  return { channel, ts };
}

export const toTs = (ms: number) => (ms / 1000).toFixed(6);
export const timeOf = (ts: string | undefined) => Number(ts) * 1000;
export const isDirect = (channel: string) => channel.startsWith("D");
