import type { MessageRow } from "@switchboard/core/messages/messages";
import type { Delivery, Endpoint, Evidence } from "@switchboard/core/trace/evidence";
import type { Verdict } from "@switchboard/shared/contract/trace";
import { iso } from "@switchboard/shared/runtime/clock";
import { claimsTurns, judgeClaims } from "./turns.ts";
import { nameEndpoint, outcomeOf, sentence, wasTaken } from "./wording.ts";

const failing = (hint: string): Verdict => ({ code: "webhook_failing", hint });
const silent = (hint: string): Verdict => ({ code: "agent_silent", hint });
const unheard = (hint: string): Verdict => ({ code: "nobody_listening", hint });

const enable = (endpoint: Endpoint) =>
  `Endpoint ${nameEndpoint(endpoint)} is disabled. Send \`{"status": "enabled"}\` to \`PATCH /v1/webhook_endpoints/${endpoint.id}\`.`;

function judgeDelivery(
  delivery: Delivery,
  endpoint: Endpoint,
  { deliveries, roles, conversation, now }: Evidence,
): Verdict {
  const name = `Endpoint ${nameEndpoint(endpoint)}`;
  const first = deliveries.find((it) => it.endpoint_id === endpoint.id && it.status === "pending" && !it.merged_into);
  const head = delivery.status === "pending" && delivery.attempts.length === 0 ? (first ?? delivery) : delivery;
  const last = head.attempts.at(-1);
  const path = `POST /v1/webhook_deliveries/${head.id}`;
  const what = head === delivery ? "the message" : "an earlier event, which this message waits behind";

  if (head.status === "delivered") {
    const how = last ? ` (${outcomeOf(last)})` : "";
    return silent(
      `${name} took the message${how} and no reply has come. Answer 200 with \`{"reply": "…"}\`, or send to \`POST /v1/conversations/${conversation.id}/messages\`.`,
    );
  }
  if (head.status === "failed" && head.error?.channel_code === "set_aside")
    return failing(
      `The delivery to ${nameEndpoint(endpoint)} is set aside, because the service met a fault each time it tried. Tell the operator, then \`${path}/retry\`.`,
    );
  if (head.status === "failed") {
    const how = last ? sentence(` Its last attempt: ${outcomeOf(last)}`) : "";
    return failing(
      `${name} did not finish with the message, which was skipped or given up.${how} Mend it, then \`${path}/retry\`.`,
    );
  }
  if (endpoint.status === "disabled") return unheard(enable(endpoint));
  if (!roles.includes("dispatcher"))
    return failing(
      `No dispatcher is running, so nothing is posted to ${nameEndpoint(endpoint)}. Ask the operator to start one.`,
    );
  if (head.reply_waits) {
    const hint = `${name} replied to ${what}, but the gate is busy or the sender is over its rate. The reply is offered again by itself.`;
    return { code: "queued", hint };
  }
  if (!last)
    return silent(`${name} is being given ${what}, or will be once the contact's burst ends. Wait for its answer.`);

  const next = head.next_attempt_at ? ` at ${iso(head.next_attempt_at)}` : "";
  if (head.held_until && +head.held_until > now)
    return silent(
      `${name} holds the turn for ${what}. End it with \`${path}/ack\`, or it is delivered again at ${iso(head.held_until)}.`,
    );
  if (wasTaken(last))
    return silent(
      `${name} took ${what} but did not acknowledge it in time, so it is delivered again. End each turn with \`${path}/ack\`.`,
    );
  const skip = head === delivery ? "" : ` \`${path}/skip\` passes over it.`;
  return failing(
    `${name} fails on ${what}. ${sentence(`Attempt ${head.attempts.length}: ${outcomeOf(last)}`)} Mend it; it is tried again${next}, or at once with \`${path}/retry\`.${skip}`,
  );
}

function whyNoDelivery({ endpoints, event }: Evidence): string {
  const subscribed = endpoints.filter(({ events }) => events.includes("message.received"));
  const ready = subscribed.find(({ status }) => status === "enabled");
  const replay = event ? ` \`POST /v1/events/${event}/replay\` then delivers this message.` : "";
  if (ready)
    return `Endpoint ${nameEndpoint(ready)} was not listening when the message came. Check that it is ready.${replay}`;
  if (subscribed[0]) return enable(subscribed[0]) + replay;
  if (endpoints[0])
    return `Endpoint ${nameEndpoint(endpoints[0])} lacks \`message.received\` in its \`events\`. Add it.${replay}`;
  return "Nobody is claiming turns, and this app has no webhook endpoint in this mode. Call `POST /v1/turns/claim`, add one with `POST /v1/webhook_endpoints`, open `GET /v1/stream`, or poll `GET /v1/events`.";
}

/** With no reply to go by: whether the message reached an agent at all. */
export function judgeHearing(inbound: MessageRow, evidence: Evidence): Verdict {
  const { deliveries, endpoints, event, listener, conversation } = evidence;
  const verdicts = endpoints.flatMap((endpoint) => {
    // A replay makes a newer delivery of the same event.
    const delivery = deliveries.findLast((it) => it.event_id === event && it.endpoint_id === endpoint.id);
    return delivery ? [judgeDelivery(delivery, endpoint, evidence)] : [];
  });
  const byClaims = claimsTurns(evidence) ? judgeClaims(evidence) : undefined;
  // An endpoint that took the message may be only a logger, so one that fails says more.
  for (const code of ["queued", "webhook_failing", "agent_silent"]) {
    const verdict = verdicts.find((it) => it.code === code);
    if (verdict && !(code === "agent_silent" && byClaims?.code === code)) return verdict;
  }
  if (byClaims) return byClaims;
  const reader = listener?.via === "stream" ? "an open stream" : "a poll or MCP wait";
  if (listener && listener.until >= inbound.created_at)
    return silent(
      `The app listens by ${reader} (last seen at ${iso(listener.at)}), and no reply has come. Check that the agent's cursor is before this message, and that it sends to \`POST /v1/conversations/${conversation.id}/messages\`.`,
    );
  const lastSeen = listener ? `The last reader was ${reader}, at ${iso(listener.at)}.` : "No stream or poll was seen.";
  return unheard(`${verdicts[0]?.hint ?? whyNoDelivery(evidence)} ${lastSeen}`);
}
