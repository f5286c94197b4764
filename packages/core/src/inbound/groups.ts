import type { Channels } from "@switchboard/channels/channels";
import { ANY_BOT, type InboundMessage, type Person } from "@switchboard/channels/inbound";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { FeedLease, Hearing } from "../senders/feeds.ts";
import { noteIgnoredGroups } from "../senders/senders.ts";
import { type Arrival, isInGroup, isNewMessage, type Routed } from "./arrival.ts";
import { readLoops } from "./loops.ts";
import { choiceIn, openMenuOf, readMenus } from "./menus.ts";
import { needsPlace, type Place, readPlaces, targetOf } from "./places.ts";
import { hasWakeWord } from "./wake-words.ts";

// Decides what a group's talk is to the bot, before anything of it is stored.

type Senders = Map<Id<"snd">, Hearing>;

/** Leaves out what happens in groups on senders whose `groups` is off. A group that is known still follows its changes of address. */
export function withoutIgnoredGroups(tx: Transaction, senders: Senders, arrivals: Arrival[]): Arrival[] {
  const isIgnored = (it: Arrival) => isInGroup(it) && senders.get(it.lease.sender_id)?.groups === "off";
  const ignoring = arrivals.filter((it) => isIgnored(it) && ["message", "unblocked"].includes(it.inbound.kind));
  noteIgnoredGroups(tx, [...new Set(ignoring.map(({ lease }) => lease.sender_id))]);
  return arrivals.filter((it) => !isIgnored(it) || (it.scope && it.inbound.kind === "renamed"));
}

/** Gives arrivals the topic of the message that they act on, and marks or leaves out those in groups. */
export async function placeArrivals(
  tx: Transaction,
  channels: Channels,
  senders: Senders,
  arrivals: Routed[],
): Promise<Routed[]> {
  const unplaced = arrivals.filter((it) => needsPlace(channels, it));
  if (unplaced.length === 0) return arrivals;
  const places = await readPlaces(tx.sql, unplaced);
  const conversationsWhere = (matters: (message: InboundMessage, arrival: Routed) => boolean) =>
    unplaced.flatMap(
      (it) => (isNewMessage(it.inbound) && matters(it.inbound, it) && places.get(it)?.conversation_id) || [],
    );
  const [menus, isLoop] = await Promise.all([
    readMenus(
      tx.sql,
      conversationsWhere(({ choice }) => choice !== undefined),
    ),
    readLoops(
      tx,
      conversationsWhere(({ author }, it) => mayBeBot(channels, it.lease, author)),
    ),
  ]);
  // What this batch will have stored by the time of each arrival.
  const earlier = new Map<string, Place["about"]>();
  const engaged = new Set<string>();

  return arrivals.filter((arrival) => {
    const { inbound, lease } = arrival;
    const keyOf = (id?: string) => `${lease.sender_id}/${inbound.person.recipient}/${id}`;
    const [place, sender] = [places.get(arrival), senders.get(lease.sender_id)];
    if (place && sender) {
      const target = targetOf(inbound);
      if (target) place.about ??= earlier.get(keyOf(target));
      if (target && place.about?.topic)
        arrival.inbound = { ...inbound, topic: inbound.topic ?? { id: place.about.topic } };
      // An edit that mentions the bot would open a thread, but a message that is stored stays where it is.
      else if (inbound.kind === "message" && target && place.about && inbound.topic?.id === target)
        arrival.inbound = { ...inbound, topic: undefined };
      if (inbound.kind === "unsend") arrival.unsentWriter = place.about?.from ?? undefined;
      if (inbound.kind === "message" && inbound.author) {
        const { conversation_id: id, author_id } = place;
        // The pictures of an album are messages of their own, and only one has the caption.
        const lines = [inbound.topic?.continues && `thread ${inbound.topic.id}`, inbound.album].flatMap((it) =>
          it ? keyOf(it) : [],
        );
        const menu = id && inbound.choice && openMenuOf(menus.get(id), author_id ?? "ct_");
        arrival.addressed =
          !inbound.author.isBot &&
          Boolean(
            isForBot(inbound, place, sender) ||
              lines.some((it) => engaged.has(it)) ||
              (menu && choiceIn(menu, inbound)),
          );
        if (arrival.addressed && !arrival.unheard) for (const line of lines) engaged.add(line);
        const loops = id && mayBeBot(channels, lease, inbound.author) && isLoop(id, inbound.author);
        hear(arrival, place, sender, Boolean(loops));
      } else if (isInGroup(arrival) && !concernsBot(arrival, place, sender)) return false;
    }
    if (isNewMessage(arrival.inbound)) {
      const stored = { direction: "in", topic: arrival.inbound.topic?.id, addressed: arrival.addressed } as const;
      earlier.set(keyOf(arrival.inbound.channelMessageId), stored);
    }
    return true;
  });
}

const mayBeBot = (channels: Channels, { channel }: FeedLease, author: Person | undefined) =>
  author?.isBot || !channels.get(channel).traits.tellsBots;

function isForBot(message: InboundMessage, { about, engaged, addressed_album }: Place, sender: Hearing): boolean {
  const { addressees = [], content, editOf, album } = message;
  const names = [ANY_BOT, sender.vendor_id, sender.address.username, sender.address.handle].map((name) =>
    name?.toLowerCase(),
  );
  const text = content.type === "text" ? content.text : "caption" in content ? content.caption : undefined;
  return (
    addressees.some((name) => names.includes(name.toLowerCase())) ||
    (editOf ? about?.addressed === true : about?.direction === "out") ||
    engaged === true ||
    (album !== undefined && album === addressed_album) ||
    hasWakeWord(text ?? "", sender.wake_words)
  );
}

/** Lets a message wake the agent, keeps it as context, or leaves of it only that somebody wrote. */
function hear(arrival: Routed, { about, conversation_id }: Place, { groups }: Hearing, loops: boolean): void {
  const { person, topic, author } = arrival.inbound;
  const wakes = arrival.addressed || groups === "all";
  if (!wakes) arrival.unheard ??= author?.isBot ? "bot" : "not_addressed";
  else if (loops) arrival.unheard ??= "loop";
  if (!arrival.unheard) return;
  const editsStored = targetOf(arrival.inbound) !== undefined && about;
  if (arrival.unheard !== "not_invited" && (groups !== "addressed" || editsStored)) arrival.quiet = true;
  else arrival.inbound = { kind: "changed", person, topic: conversation_id && topic ? { id: topic.id } : undefined };
}

/** For all but messages. A reaction is news only on a message of ours, unless the agent hears everything. */
function concernsBot({ inbound, unheard }: Routed, { about, sending }: Place, { groups }: Hearing): boolean {
  if (unheard) return false;
  return inbound.kind !== "reaction" || (about ? about.direction === "out" || groups === "all" : Boolean(sending));
}
