import { randomInt } from "node:crypto";
import type { Id } from "../contract/ids.ts";
import { digest } from "../runtime/secrets.ts";
import type { Scope } from "./scope.ts";

export interface InviteRow extends Scope {
  id: Id<"inv">;
  sender_id: Id<"snd">;
  code_hash: string;
  external_id: string;
  /** Set once it is used. */
  opening: string | null;
  created_at: Date;
  expires_at: Date;
}

/** Digits, since no keyboard corrects or capitalises them. 24 of them are almost 80 bits. */
export function newInviteCode(): string {
  const groups = Array.from({ length: 4 }, () => String(randomInt(1_000_000)).padStart(6, "0"));
  return `invite-${groups.join("-")}`;
}

export const inviteHash = (code: string) => digest(code.replace(/\D/g, ""));
