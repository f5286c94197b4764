import { HOLD_MS } from "../history.ts";
import type { Views } from "./views.ts";

/** A hold may be counted from the start of a post, which reaches the mock a little later. */
const SLACK_MS = 1000;

/** A dispatcher that could not record the 202 knows of no hold. */
const mayHaveLostHold = ({ faults }: Views, from: number, to: number) =>
  faults.some(
    (fault) => /^(dispatcher|postgres)/.test(fault.target) && fault.from <= to && from <= fault.to + SLACK_MS,
  );

export function* turnsAreHeld(views: Views) {
  const { written, postsOf, acksOf, acks } = views;
  const previous = new Map<number, string>();
  for (const [number, { person, route }] of written.entries()) {
    if (route !== "held") continue;
    const posts = postsOf.get(`${number}`) ?? [];
    const before = previous.get(person);
    previous.set(person, `${number}`);
    if (before && posts[0] && posts[0].at < (acksOf.get(before)?.[0]?.at ?? Number.POSITIVE_INFINITY))
      yield `${number} was posted before ${before} was acked`;
    for (const [index, { at, answered }] of posts.entries()) {
      const again = posts[index + 1]?.at;
      if (answered && again && again - at < HOLD_MS - SLACK_MS && !mayHaveLostHold(views, at, again))
        yield `${number} was posted again ${again - at} ms into its hold`;
    }
  }
  for (const { text, unexpected } of acks) if (unexpected) yield `the ack of ${text} got ${unexpected}`;
}

export function* neverEarly({ attemptsOf, shown }: Views) {
  for (const { text, at } of shown) {
    const sendAt = attemptsOf.get(text)?.[0]?.sendAt ?? 0;
    if (at < sendAt) yield `echo ${text} was shown ${sendAt - at} ms early`;
  }
}
