import type { Reason } from "@switchboard/core/trace/notes";
import { type Refusal, ServiceError } from "@switchboard/shared/contract/service-error";
import type { Scope } from "@switchboard/shared/postgres/scope";
import type { Services } from "../services/services.ts";
import type { Route } from "./route.ts";

const SENDING_PATH =
  /^\/v1\/(messages|conversations\/\{id\}\/messages(\/stream)?|webhook_deliveries\/\{id\}\/ack|turns\/\{id\}\/answer)$/;

export const isSend = ({ method, path }: Route) => method === "POST" && SENDING_PATH.test(path);

export const codeOf = ({ type, channel_code }: Reason) => channel_code ?? type;

/** Notes why a send was not accepted. `about` is the conversation, delivery or turn that the caller named, if any. */
export function noteRefusal({ notes }: Services, scope: Scope | undefined, about: unknown, fault: unknown): void {
  if (!scope || !(fault instanceof ServiceError)) return;
  const { refusal } = fault;
  // The first request with that key tells what became of the send.
  if (refusal.channel_code === "in_progress") return;
  const id = refusal.conversation ?? about;
  if (typeof id === "string")
    notes.add(scope, id, { kind: "refusal", code: codeOf(refusal), detail: toReason(refusal) });
}

/** A path can hold keys that the caller made up, and so anybody's words. It is kept as far as it reads as field names. */
function toReason({ type, channel_code, message, hint, param = "" }: Refusal): Reason {
  const names = /^metadata\b|^[a-z_]{1,30}(\.([a-z_]{1,30}|\d{1,3}))*(?=\.|$)/.exec(param)?.[0];
  const shown = names === param ? param : names ? `${names}.…` : "…";
  const clean = (text: string) => text.replaceAll(`\`${param}\``, `\`${shown}\``).slice(0, 600).toWellFormed();
  return { type, channel_code, message: clean(message), hint: clean(hint) };
}
