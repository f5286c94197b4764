import type { MemberRole } from "./rights.ts";

// What `/admin/api` answers about teams. Like the rest of it, this is no part of the public API.

export interface TeamMember {
  id: string;
  name: string;
  email?: string;
  role: MemberRole;
  /** They signed in by their invitation, and have no other way in. */
  is_guest: boolean;
  created_at: string;
}

export interface Team {
  name: string;
  members: TeamMember[];
  invites: { id: string; role: MemberRole; expires_at: string }[];
}

export interface InvitePreview {
  team: string;
  role: MemberRole;
  /** Set if the link signs this member in again. */
  member?: string;
}

export type AuditAction =
  | `key.${"created" | "revoked"}`
  | `member.${"invited" | "uninvited" | "joined" | "changed" | "removed" | "link_made"}`
  | `sender.${"connected" | "disconnected"}`
  | `contact.${"exported" | "erased"}`
  | "app.deleted";

export interface AuditEntry {
  id: string;
  app?: string;
  actor: string;
  action: AuditAction;
  target: string;
  created_at: string;
}
