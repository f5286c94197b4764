import { isOutcome } from "../history.ts";
import { causeOf, groupBy, messagesOf, type Views } from "./views.ts";

export function* broadcastsGoOnce(views: Views) {
  const { listed, shown, counts } = views.broadcasts;
  const outcomes = groupBy(messagesOf(views.sockets.log).filter(isOutcome), ({ text }) => text);
  const screens = groupBy(shown, ({ text }) => text);
  const logged = { waiting: 0, sent: 0, failed: 0, skipped: 0 };
  for (const { person, text } of listed) {
    const [[outcome, second] = [], copies = []] = [outcomes.get(text), screens.get(text)];
    logged[outcome?.type === "message.sent" ? "sent" : "failed"]++;
    if (copies.length > 1 || copies.some((copy) => copy.person !== person))
      yield `"${text}" was shown twice, or to the wrong person`;
    if (!outcome || second) yield `"${text}" has no outcome, or several`;
    else if (outcome.type === "message.sent") {
      if (copies.length === 0) yield `"${text}" is logged as sent, and was not shown`;
    } else if (outcome.error !== "delivery_unknown" || !causeOf(views, outcome))
      yield `"${text}" failed as ${outcome.error} with no cause`;
  }
  if (JSON.stringify(counts) !== JSON.stringify(logged))
    yield `the counts are ${JSON.stringify(counts)}, and the log has ${JSON.stringify(logged)}`;
}
