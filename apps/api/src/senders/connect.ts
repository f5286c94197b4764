import type { ChannelFailure } from "@switchboard/channels/channel";
import { VENDORS } from "@switchboard/channels/channels";
import { readAllowances } from "@switchboard/core/access/allowances";
import { audit, describeSender } from "@switchboard/core/access/audit";
import { connectSender, disconnectSender, lockBot } from "@switchboard/core/senders/connect";
import { hookUrl } from "@switchboard/core/senders/pushed";
import { getSender, toSender } from "@switchboard/core/senders/senders";
import { errors } from "@switchboard/shared/contract/errors";
import { idSchema } from "@switchboard/shared/contract/ids";
import { ChannelName, Sender } from "@switchboard/shared/contract/resources";
import * as v from "valibot";
import { actorFor } from "../auth/keys.ts";
import { type Call, Prepared, route } from "../http/route.ts";

const Connection = v.variant("channel", [
  ...ChannelName.options.flatMap((name) => VENDORS[name].connecting?.body ?? []),
  // A channel that is off, or is the operator's to connect, says so whatever the other fields.
  v.looseObject({
    channel: v.picklist(ChannelName.options.filter((name) => VENDORS[name].enabledBy || !VENDORS[name].connecting)),
  }),
]);

async function requireLiveKey({ runtime, caller: { scope, allowance } }: Call, what: string): Promise<void> {
  if (scope.livemode) return;
  const tier = allowance && (await readAllowances(runtime.sql, [allowance])).get(allowance)?.tier;
  throw tier === "anonymous" ? errors.signInRequired(what) : errors.wrongMode(false, {});
}

export const connectOwnSender = route({
  route: "POST /v1/senders",
  name: "connectSender",
  needs: ["manage"],
  summary:
    "Connect the app's own Telegram bot or WhatsApp number (201), or restore one that it had, with its queue (200)",
  query: v.object({ restores: v.optional(idSchema("snd")), take_over: v.optional(v.picklist(["true", "false"])) }),
  body: Connection,
  status: 201,
  answer: Sender,
  async handle(call) {
    const { runtime, channels, caller, query, body, commit } = call;
    const channel = channels.get(body.channel);
    const { connecting, senderNoun } = VENDORS[body.channel];
    if (!connecting) throw errors.operatorOnly(`connect ${senderNoun}`);
    await requireLiveKey(call, "connect its own sender");

    if (query.restores) await getSender(runtime.sql, caller.scope, query.restores, "restores");
    const credentials = connecting.credentials(body);
    const explain = (trouble: ChannelFailure) =>
      trouble.kind === "unauthorized"
        ? connecting.refused()
        : errors.channelUnreachable(trouble.reason, trouble.waitMs);
    const identity = await channel.identify(credentials, call.signal());
    if (identity.kind === "unauthorized") throw connecting.refused(identity.reason);
    if (identity.kind !== "identity") throw explain(identity);
    // The address is given to the vendor by hand. This shows now, rather than by silence, that it would never be called.
    const subscribed = (await channel.hooks?.subscribe(credentials, runtime.config.baseUrl, call.signal())) ?? {
      kind: "done",
    };
    if (subscribed.kind === "refused") {
      const field = connecting.subscribesWith ?? "channel";
      throw errors.invalid(field, `was refused: ${subscribed.refusal.message.replace(/\.$/, "")}`);
    }
    if (subscribed.kind !== "done") throw explain(subscribed);

    return commit(async (tx) => {
      const known = await lockBot(tx, body.channel, identity.vendorId);
      if (known.some(({ app_id, status }) => app_id === null && status !== "banned")) throw errors.sandboxBot();
      const connection = {
        ...identity,
        app: caller.scope.app_id,
        channel: body.channel,
        credentials,
        restores: query.restores,
        takeOver: query.take_over !== "false",
      };
      const { sender, created } = await connectSender(tx, channels, known, connection);
      await audit(tx, caller.scope, actorFor(caller), "sender.connected", describeSender(sender));
      const verify_token = channel.hooks?.verifyToken?.(credentials);
      const webhook = verify_token ? { url: hookUrl(runtime, sender.channel, sender.id), verify_token } : undefined;
      return new Prepared(JSON.stringify({ ...toSender(sender, channels), webhook }), created ? 201 : 200);
    });
  },
});

export const disconnectOwnSender = route({
  route: "DELETE /v1/senders/{id}",
  name: "disconnectSender",
  needs: ["manage"],
  summary: "Disconnect a dedicated sender. It becomes banned, and its queue waits in case it is connected again",
  answer: Sender,
  async handle({ runtime, channels, caller, id, commit }) {
    const sender = await getSender(runtime.sql, caller.scope, id);
    if (sender.app_id === null) throw errors.operatorOnly("disconnect a sandbox sender");
    return commit(async (tx) => {
      await audit(tx, caller.scope, actorFor(caller), "sender.disconnected", describeSender(sender));
      return toSender(await disconnectSender(tx, channels, sender), channels);
    });
  },
});
