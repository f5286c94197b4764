import { type Names, reconcileNames } from "@switchboard/core/people/addresses";
import { scopeKey } from "@switchboard/shared/store/scope";
import type { Transaction } from "@switchboard/shared/store/transaction";
import type { Routed } from "./arrival.ts";

/** Whether the channel may know this person by more than one name. */
export const hasAliases = ({ inbound: { person } }: Pick<Routed, "inbound">) => Boolean(person.hasAliases);

/** Gives each arrival the names under which its person is stored, if they are. */
export async function reconcileAliases(tx: Transaction, arrivals: Routed[]): Promise<void> {
  const settled = new Map<string, Names>();
  const named = arrivals.filter(hasAliases);
  // Changes of address come first, so that the messages around one find the same contact.
  const changes = named.filter(({ inbound }) => inbound.person.formerly);
  for (const arrival of [...changes, ...named.filter((it) => !changes.includes(it))]) {
    const { scope, lease, inbound } = arrival;
    const { person } = inbound;
    const key = [scopeKey(scope), lease.sender_id, person.recipient, person.alias, person.formerly].join("/");
    const place = {
      app_id: scope.app_id,
      livemode: scope.livemode,
      channel: lease.channel,
      sender_id: lease.sender_id,
    };
    const names = settled.get(key) ?? (await reconcileNames(tx, place, person));
    settled.set(key, names);
    const { recipient, alias, address, thread } = names;
    if (recipient !== person.recipient) {
      arrival.inbound = { ...inbound, person: { recipient, alias, address, thread, displayName: person.displayName } };
    }
  }
  // A person who is new to us may have changed their address since their first message in this batch.
  for (const { scope, inbound: change } of changes) {
    for (const arrival of named) {
      const { recipient, displayName } = arrival.inbound.person;
      if (scopeKey(arrival.scope) !== scopeKey(scope) || !change.person.formerly?.includes(recipient)) continue;
      arrival.inbound = { ...arrival.inbound, person: { ...change.person, displayName } };
    }
  }
}
