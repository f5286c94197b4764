import { type History, isOutcome, type LoggedEvent } from "../history.ts";

export function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

const THAW_MS = 1000;

/** The events that are about a message, each with that message's fields. */
export const messagesOf = (log: LoggedEvent[]) =>
  log.flatMap((event) => (event.message ? [{ ...event, ...event.message }] : []));

export type Views = ReturnType<typeof viewsOf>;

/** A history, with its records found by text. */
export function viewsOf(history: History) {
  const { log, shown, attempts, posts } = history;
  const messages = messagesOf(log);
  const received = messages.filter(({ type }) => type === "message.received");
  const outcomes = messages.filter(isOutcome);
  const byText = <Item extends { text: string }>(items: Item[]) => groupBy(items, ({ text }) => text);
  return {
    ...history,
    received,
    /** The `message.sent` and `message.failed` events, with `id` that of the message. */
    outcomes,
    unknowns: outcomes.filter(({ error }) => error === "delivery_unknown"),
    spoiltTexts: new Set(history.spoilt),
    receivedOf: byText(received),
    outcomesOf: byText(outcomes),
    shownOf: byText(shown),
    attemptsOf: byText(attempts),
    postsOf: byText(posts),
    acksOf: byText(history.acks),
  };
}

type Unknown = Views["unknowns"][number];

const faultsDuring = ({ faults }: Views, { createdAt, at }: Unknown) =>
  faults.filter(({ from, to }) => from <= at && createdAt <= to);

export const wasGateLost = (views: Views, unknown: Unknown) =>
  faultsDuring(views, unknown).some(({ kind, target }) => target.startsWith("gate") && kind !== "term");

/** The fault that accounts for an unknown outcome, if any does. */
export function causeOf(views: Views, unknown: Unknown) {
  if (views.spoiltTexts.has(unknown.text)) return "answer lost or 5xx";
  if (wasGateLost(views, unknown)) return "gate lost";
  // As Telegram stops listening, the kernel resets the connections not yet accepted, whose calls may be written.
  return faultsDuring(views, unknown).some(({ kind }) => kind === "telegram-refuse") ? "connection closed" : undefined;
}

/**
 * The calls that came after the service had given them up as unknown, and may. A gate checks its lease in the tick
 * that writes a call, so each freeze can catch one call between the two.
 */
export function caughtByFreeze({ outcomesOf, faults, shown }: Views): Set<History["shown"][number]> {
  const late = shown.filter(({ text, at }) => {
    const outcome = outcomesOf.get(text)?.[0];
    return outcome?.error === "delivery_unknown" && outcome.at <= at;
  });
  const freezes = faults.filter(({ kind }) => kind.startsWith("freeze"));
  return new Set(
    freezes.flatMap(({ target, to }) => late.find(({ by, at }) => by === target && Math.abs(at - to) < THAW_MS) ?? []),
  );
}
