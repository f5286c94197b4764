import { MINUTE } from "@switchboard/shared/contract/limits";
import type { Inbound } from "../inbound.ts";
import { maybeIdOf, textOf } from "../untrusted.ts";
import { groupAt, personAt } from "./addresses.ts";
import type { Relay } from "./relay.ts";

/** A group that has talk is asked about this often, in case a change was missed. */
const FRESH_MS = 10 * MINUTE;

interface ChatDetails {
  displayName?: string;
  participants?: { address?: string }[];
}

/** A row says that a group has changed, but not who came or went. So its members are read again. */
export function createRosters() {
  const askedAt = new Map<string, number>();
  /** `groups` says of each whether it has changed. One that cannot be read now is asked about with its next message. */
  return async (relay: Relay, groups: Map<string, boolean>, now: number): Promise<Inbound[]> => {
    for (const [guid, at] of askedAt) if (now - at > FRESH_MS) askedAt.delete(guid);
    const rosters: Inbound[] = [];
    for (const [guid, hasChanged] of groups) {
      if (!hasChanged && askedAt.has(guid)) continue;
      askedAt.delete(guid);
      const answer = await relay.call<ChatDetails | undefined>(
        "GET",
        `/chat/${encodeURIComponent(guid)}?with=participants`,
      );
      if (answer.kind !== "ok" || !Array.isArray(answer.data?.participants)) continue;
      askedAt.set(guid, now);
      const addresses = answer.data.participants.flatMap((it) => maybeIdOf(it?.address) ?? []);
      const joined = addresses.map((address) => personAt(address)).filter(({ recipient }) => recipient);
      rosters.push({
        kind: "members",
        person: groupAt(guid, textOf(answer.data.displayName)),
        joined,
        left: [],
        isWhole: true,
      });
    }
    return rosters;
  };
}

export type Rosters = ReturnType<typeof createRosters>;
