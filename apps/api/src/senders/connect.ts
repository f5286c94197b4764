import { botToken } from "@switchboard/shared/contract/bot-token";
import { errors } from "@switchboard/shared/contract/errors";
import { Sender } from "@switchboard/shared/contract/resources";
import { append } from "@switchboard/shared/log/append";
import { readAllowances } from "@switchboard/shared/store/allowances";
import { banSender, connectSender, lockBot } from "@switchboard/shared/store/connect-sender";
import { toSender } from "@switchboard/shared/store/senders";
import * as v from "valibot";
import { type Call, Prepared, route } from "../http/route.ts";
import { getSender } from "./queries.ts";

async function requireLiveKey({ runtime, caller: { scope, allowance } }: Call, what: string): Promise<void> {
  if (scope.livemode) return;
  const tier = allowance && (await readAllowances(runtime.sql, [allowance])).get(allowance)?.tier;
  throw tier === "anonymous" ? errors.signInRequired(what) : errors.wrongMode(false, {});
}

export const connectBot = route({
  route: "POST /v1/senders",
  name: "connectSender",
  summary: "Connect the app's own Telegram bot (201), or restore one that it had before, with its queue (200)",
  body: v.variant("channel", [
    v.strictObject({
      channel: v.literal("telegram"),
      bot_token: botToken("must be a bot token from @BotFather, like 123456:ABC-DEF"),
    }),
    v.looseObject({ channel: v.picklist(["whatsapp", "imessage"]) }),
  ]),
  status: 201,
  answer: Sender,
  async handle(call) {
    const { channels, caller, body, commit } = call;
    if (body.channel === "whatsapp") throw errors.channelMissing(body.channel);
    if (body.channel !== "telegram") throw errors.operatorOnly("connect an iMessage line");
    await requireLiveKey(call, "connect its own bot");

    const { channel, bot_token: credentials } = body;
    const identity = await channels.get(channel).identify(credentials, call.signal());
    if (identity.kind === "unauthorized") {
      throw errors.invalid("bot_token", "was refused by Telegram", "Copy the bot's current token from @BotFather.");
    }
    if (identity.kind === "unavailable") throw errors.channelUnreachable(identity.reason, identity.waitMs);

    return commit(async (tx) => {
      const known = await lockBot(tx, channel, identity.vendorId);
      if (known.some(({ app_id, status }) => app_id === null && status !== "banned")) throw errors.sandboxBot();
      const connection = { ...identity, app: caller.scope.app_id, channel, credentials };
      const { sender, created } = await connectSender(tx, channels, known, connection);
      return new Prepared(JSON.stringify(toSender(sender, channels)), created ? 201 : 200);
    });
  },
});

export const disconnectSender = route({
  route: "DELETE /v1/senders/{id}",
  name: "disconnectSender",
  summary: "Disconnect a dedicated sender. It becomes banned, and its queue waits in case it is connected again",
  answer: Sender,
  async handle({ runtime, channels, caller, id, commit }) {
    const { app_id, channel, vendor_id } = await getSender(runtime.sql, caller.scope, id);
    if (app_id === null) throw errors.operatorOnly("disconnect a sandbox sender");
    return commit(async (tx) => {
      await lockBot(tx, channel, vendor_id);
      const before = await getSender(tx.sql, caller.scope, id);
      if (before.status === "banned") return toSender(before, channels);
      const { sender, events } = await banSender(tx, channels, before, "disconnected");
      await append(tx, events);
      return toSender(sender, channels);
    });
  },
});
