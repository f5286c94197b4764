import { getConversation } from "@switchboard/core/conversations/conversations";
import { gatherEvidence } from "@switchboard/core/trace/evidence";
import { Trace } from "@switchboard/shared/contract/trace";
import { within } from "@switchboard/shared/util/async";
import { route } from "../http/route.ts";
import { judgeGroup } from "./groups.ts";
import { listSteps } from "./steps.ts";
import { judge } from "./verdict.ts";

export const traceConversation = route({
  route: "GET /v1/conversations/{id}/trace",
  name: "traceConversation",
  needs: ["read", "inbox"],
  summary: "Why the contact's last message got no answer, and what to do",
  answer: Trace,
  async handle({ runtime, channels, caller, id, notes, listeners }) {
    const conversation = await getConversation(runtime.sql, caller.scope, id);
    // So that a caller who was refused a moment ago sees it. Other processes follow within a heartbeat.
    await within(1000, Promise.all([notes.flush(), listeners.flush()]));
    const evidence = await gatherEvidence(runtime, conversation);
    const privacyMode = conversation.kind ? channels.get(conversation.channel).traits.privacyMode : undefined;
    return { verdict: judgeGroup(judge(evidence), evidence, privacyMode), steps: listSteps(evidence) };
  },
});
