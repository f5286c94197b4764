import { errors } from "@switchboard/shared/contract/errors";
import { allows, type Right, scopesAmong } from "@switchboard/shared/contract/rights";
import type { Caller } from "./keys.ts";

/** What a route, frame or tool asks of its caller. */
export interface Guarded {
  /** The caller must hold one of these. */
  needs: readonly Right[];
  /** What else this input needs, as more such choices. The input is not validated yet. */
  alsoNeeds?(input: Record<string, unknown>): Right[][];
}

export const nameScopes = (needs: readonly Right[]) =>
  scopesAmong(needs)
    .map((scope) => `\`${scope}\``)
    .join(" or ");

export function demand({ rights, key }: Pick<Caller, "rights" | "key">, needs: readonly Right[]): void {
  if (!allows(rights, needs)) throw key ? errors.scopeMissing(nameScopes(needs)) : errors.roleTooLow();
}

export function guard(caller: Pick<Caller, "rights" | "key">, { needs, alsoNeeds }: Guarded, input: unknown): void {
  for (const choice of [needs, ...(alsoNeeds?.(Object(input)) ?? [])]) demand(caller, choice);
}

/** For what only staff may put in a send: their name as its author, and handing the conversation back. */
export const staffFields = ({ author, then_control }: Record<string, unknown>): Right[][] =>
  author === "human" || then_control === "agent" ? [["staff"]] : [];

/** The agent sends with `send`, and staff with `staff`. */
export const SENDING: Guarded = {
  needs: ["send", "staff"],
  alsoNeeds: (input) => [...(input.author === "human" ? [] : [["send" as const]]), ...staffFields(input)],
};

/** Staff read the log only as far as it is about conversations. */
export const READING_EVENTS: Guarded = {
  needs: ["read", "inbox"],
  alsoNeeds: ({ conversation, type }) =>
    conversation || [type].flat().every((it) => /^message\.\w+$/.test(String(it))) ? [] : [["read"]],
};
