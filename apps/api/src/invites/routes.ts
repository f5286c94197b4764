import { insertInvite, newInviteCode } from "@switchboard/core/people/invites";
import { getSender } from "@switchboard/core/senders/senders";
import { errors } from "@switchboard/shared/contract/errors";
import { idSchema, newId } from "@switchboard/shared/contract/ids";
import { Invite } from "@switchboard/shared/contract/invites";
import { DAY, SECOND } from "@switchboard/shared/contract/limits";
import { fields, filledText, maybe } from "@switchboard/shared/contract/validate";
import { iso } from "@switchboard/shared/runtime/clock";
import * as v from "valibot";
import { route } from "../http/route.ts";

const USUAL_SECONDS = (7 * DAY) / SECOND;
const MAX_SECONDS = (30 * DAY) / SECOND;

export const createInvite = route({
  route: "POST /v1/invites",
  name: "createInvite",
  needs: ["manage"],
  summary: "Make a one-use link. Whoever opens it becomes a contact with this `external_id`",
  body: fields({
    sender: idSchema("snd"),
    external_id: filledText(255),
    expires_in_seconds: maybe(v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(MAX_SECONDS))),
  }),
  status: 201,
  answer: Invite,
  secret: true,
  async handle({ runtime, channels, caller: { scope }, body, commit }) {
    const sender = await getSender(runtime.sql, scope, body.sender, "sender");
    if (sender.status === "banned") throw errors.senderInactive(sender.status, { sender: sender.id });
    const code = newInviteCode();
    return commit(async ({ sql, now }) => {
      const invite = {
        id: newId("inv", now),
        sender: sender.id,
        external_id: body.external_id,
        link: channels.get(sender.channel).link(sender.address, code),
        livemode: scope.livemode,
        created_at: iso(now),
        expires_at: iso(now + (body.expires_in_seconds ?? USUAL_SECONDS) * SECOND),
      };
      await insertInvite(sql, scope, invite, code);
      return invite;
    });
  },
});
