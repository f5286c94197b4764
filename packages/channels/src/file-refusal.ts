import type { ChannelFailure } from "./channel.ts";

/** Marks a download's trouble if the vendor's status is about this one file, and not about the vendor being away. */
export function withFileRefusal(trouble: ChannelFailure, failure: object): ChannelFailure {
  if (trouble.kind !== "unavailable") return trouble;
  return { ...trouble, fileRefused: "status" in failure && [400, 403, 404, 410].includes(Number(failure.status)) };
}
