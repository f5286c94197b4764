import type { Channels } from "@switchboard/channels/channels";
import { findMerged } from "@switchboard/core/people/merge";
import type { Lease } from "@switchboard/core/turns/lease";
import type { TurnState } from "@switchboard/core/turns/state";
import type { Command } from "@switchboard/shared/commands/command";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { lockAllowancesOf } from "@switchboard/shared/store/allowances";
import { byPrimaryKey } from "@switchboard/shared/store/database";
import { scopeKey } from "@switchboard/shared/store/scope";
import type { SenderRow } from "@switchboard/shared/store/senders";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { indexBy } from "@switchboard/shared/util/collections";
import { type Route, readSenders, routeColumns } from "../route.ts";
import type { Facts } from "../rules/rule.ts";
import { findDestinations, type Unborn } from "../starts/address.ts";
import { lockBudgets } from "../starts/budgets.ts";

type Found = Route & { allowance_id?: Id<"alw"> | null; unborn?: Unborn };

export type Situation = Facts & { stale?: ServiceError; unborn?: Unborn; turnState?: TurnState; lease?: Lease };

/** For each command, the facts that the rules go by, or why it has no conversation. Locks what it could spend. */
export async function lookUp(
  tx: Transaction,
  channels: Channels,
  commands: Pick<Command, "scope" | "to">[],
): Promise<(Situation | ServiceError)[]> {
  const { sql, now } = tx;
  const destinations = await findDestinations(tx, channels, commands);
  const ids = destinations.filter((destination) => typeof destination === "string");
  // The lock keeps a contact from being erased under a message that is about to be stored.
  const [stored, usualSenders] = await sql.batch([
    sql<Found[]>`
    select ${routeColumns(sql, now)},
      case when not c.livemode then (select allowance_id from apps where id = c.app_id) end as allowance_id
    from conversations c where c.id = any(${ids}::text[]) for key share of c`,
    sql<SenderRow[]>`
      select * from senders where id = any(array(
        select sender_id from conversations where id = any(${ids}::text[]) and ${byPrimaryKey(sql)}))`,
  ]);
  const byId = indexBy(stored, ({ id }) => id);
  const missing = ids.filter((id) => !byId.has(id));
  const merged = missing.length > 0 ? await findMerged(sql, missing) : undefined;
  if (merged?.size) {
    const redirected = commands.map(({ scope, to }, index) => {
      const destination = destinations[index];
      const conversation = typeof destination === "string" && (merged.get(destination) as Id<"conv"> | undefined);
      return { scope, to: conversation ? { conversation } : to };
    });
    return lookUp(tx, channels, redirected);
  }

  const found = destinations.map((destination, index): Found | ServiceError => {
    if (destination instanceof ServiceError) return destination;
    if (typeof destination !== "string") {
      // A start comes with a key, which was checked a moment ago. The app is judged again before the call.
      return {
        ...destination.conversation,
        app_status: "active",
        joined: false,
        has_written: false,
        unborn: destination,
      };
    }
    const route = byId.get(destination);
    const scope = commands[index]?.scope;
    return route && scope && scopeKey(route) === scopeKey(scope) ? route : errors.notFound("conversation");
  });
  const isRoute = (step: Found | ServiceError): step is Found => !(step instanceof ServiceError);
  const routes = found.filter(isRoute);
  const starting = routes.filter(({ livemode, has_written }) => livemode && !has_written);

  const starts = await lockBudgets(tx, channels, starting);
  const [senders, allowances] = await Promise.all([
    // A start locks its sender, and must go by what it is then.
    starting.length > 0 || routes.some(({ unborn }) => unborn)
      ? readSenders(
          sql,
          routes.map(({ sender_id }) => sender_id),
        )
      : indexBy(usualSenders, ({ id }) => id),
    lockAllowancesOf(sql, routes),
  ]);

  return found.map((route) => {
    if (!isRoute(route)) return route;
    const sender = senders.get(route.sender_id);
    if (!sender) return errors.notFound("sender");
    const allowance = route.allowance_id ? allowances.get(route.allowance_id) : undefined;
    return {
      now,
      route,
      sender,
      traits: channels.get(sender.channel).traits,
      allowance,
      start: starts.get(route),
      unborn: route.unborn,
    };
  });
}
