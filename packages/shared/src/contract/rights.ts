// Keys and people are admitted by one rule. Each holds some rights, and each route, frame and tool needs one of a few.
import * as v from "valibot";

export const KeyScope = v.picklist(["read", "send", "staff", "manage"]);
export type KeyScope = v.InferOutput<typeof KeyScope>;

/** Only people hold the last two: `inbox` is work in conversations, and `own` is changing members or deleting an app. */
export type Right = KeyScope | "inbox" | "own";

export const MemberRole = v.picklist(["owner", "developer", "staff"]);
export type MemberRole = v.InferOutput<typeof MemberRole>;

export const ROLE_RIGHTS: Record<MemberRole, readonly Right[]> = {
  owner: [...KeyScope.options, "inbox", "own"],
  developer: [...KeyScope.options, "inbox"],
  staff: ["staff", "inbox"],
};

/** `needs` are alternatives. With none, anyone passes. */
export const allows = (held: readonly Right[], needs: readonly Right[]) =>
  needs.length === 0 || needs.some((right) => held.includes(right));

export const scopesAmong = (rights: readonly Right[]) => KeyScope.options.filter((scope) => rights.includes(scope));
