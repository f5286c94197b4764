import type { MemberRole } from "@switchboard/shared/contract/rights";

export const ROLES: Record<MemberRole, { label: string; can: string }> = {
  staff: { label: "Staff", can: "Works in conversations and the queue." },
  developer: { label: "Developer", can: "Does everything but change members or delete an app." },
  owner: { label: "Owner", can: "Does everything." },
};
