import { isOutcome, type SocketHistory, withoutMention } from "../history.ts";
import { groupBy, messagesOf, type Views, wasGateLost } from "./views.ts";

// The app on Slack and Discord.

/** The events of the numbered messages and their echoes. */
export const numberedOf = ({ log }: SocketHistory) =>
  messagesOf(log)
    .map((event) => ({ ...event, text: withoutMention(event.text) }))
    .filter(({ text }) => /^\d+$/.test(text));

function* inOrder({ written }: SocketHistory, items: { text: string }[], verb: string) {
  for (const [chat, some] of groupBy(items, ({ text }) => written[Number(text)]?.chat)) {
    for (const [index, { text }] of some.entries()) {
      const before = some[index - 1]?.text;
      if (Number(text) <= Number(before)) yield `in ${chat}, ${text} was ${verb} after ${before}`;
    }
  }
}

export function* socketsLoseNothing({ sockets }: Views) {
  const received = numberedOf(sockets).filter(({ type }) => type === "message.received");
  const logged = new Set(received.map(({ text }) => Number(text)));
  for (const [number, { chat }] of sockets.written.entries())
    if (!logged.has(number)) yield `message ${number} in ${chat} was never logged`;
  yield* inOrder(sockets, received, "logged");
}

export function* socketsEchoOnce(views: Views) {
  const { written, shown } = views.sockets;
  const outcomes = groupBy(numberedOf(views.sockets).filter(isOutcome), ({ text }) => text);
  const screens = groupBy(shown, ({ text }) => text);
  for (const [number, { chat }] of written.entries()) {
    const [[outcome, second] = [], copies = []] = [outcomes.get(`${number}`), screens.get(`${number}`)];
    if (copies.length > 1) yield `echo ${number} was shown ${copies.length} times`;
    if (copies.some((copy) => copy.chat !== chat)) yield `echo ${number} left ${chat}`;
    if (!outcome || second) yield `echo ${number} has no outcome, or several`;
    else if (outcome.type === "message.sent") {
      if (copies.length === 0) yield `echo ${number} is logged as sent, and was not shown`;
    } else if (outcome.error !== "delivery_unknown" || !wasGateLost(views, outcome))
      yield `echo ${number} failed as ${outcome.error} with no cause`;
  }
  // A gate that thaws may still make the one call that was given up as unknown.
  yield* inOrder(
    views.sockets,
    shown.filter(({ text }) => outcomes.get(text)?.[0]?.type === "message.sent"),
    "shown",
  );
}
