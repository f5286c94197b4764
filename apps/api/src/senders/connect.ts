import type { Trouble } from "@switchboard/channels/channel";
import { numberCredentials } from "@switchboard/channels/whatsapp/credentials";
import { botToken } from "@switchboard/shared/contract/bot-token";
import { errors } from "@switchboard/shared/contract/errors";
import { Sender } from "@switchboard/shared/contract/resources";
import { text, validate } from "@switchboard/shared/contract/validate";
import { readAllowances } from "@switchboard/shared/store/allowances";
import { connectSender, disconnectSender, lockBot } from "@switchboard/shared/store/connect-sender";
import { hookUrl } from "@switchboard/shared/store/pushed";
import { toSender } from "@switchboard/shared/store/senders";
import * as v from "valibot";
import { type Call, Prepared, route } from "../http/route.ts";
import { getSender } from "./queries.ts";

const MetaId = v.pipe(
  v.string(),
  v.trim(),
  v.regex(/^\w{1,64}$/, "must be an id from Meta's console, not a phone number"),
);
const MetaSecret = v.pipe(
  text(2048),
  v.trim(),
  v.transform((pasted) => pasted.replace(/^Bearer\s+/i, "")),
  v.regex(/^[!-~]+$/, "must be given, with no spaces or line breaks in it"),
);

const WhatsAppNumber = v.strictObject({
  channel: v.literal("whatsapp"),
  phone_number_id: MetaId,
  business_account_id: MetaId,
  access_token: MetaSecret,
  app_secret: MetaSecret,
});

const Connection = v.variant("channel", [
  v.strictObject({
    channel: v.literal("telegram"),
    bot_token: botToken("must be a bot token from @BotFather, like 123456:ABC-DEF"),
  }),
  WhatsAppNumber,
  // While a channel is off, it is 501 whatever the other fields.
  v.looseObject({ channel: v.picklist(["whatsapp", "imessage"]) }),
]);

async function requireLiveKey({ runtime, caller: { scope, allowance } }: Call, what: string): Promise<void> {
  if (scope.livemode) return;
  const tier = allowance && (await readAllowances(runtime.sql, [allowance])).get(allowance)?.tier;
  throw tier === "anonymous" ? errors.signInRequired(what) : errors.wrongMode(false, {});
}

/** The credentials in a request, and what to say if the vendor refuses them. */
function readCredentials(body: v.InferOutput<typeof Connection>) {
  if (body.channel === "telegram") {
    const refused = errors.invalid(
      "bot_token",
      "was refused by Telegram",
      "Copy the bot's current token from @BotFather.",
    );
    return { credentials: body.bot_token, refused };
  }
  const hint = "Check `phone_number_id` and `business_account_id`, and use a system user's token that may manage them.";
  return {
    credentials: numberCredentials(validate(WhatsAppNumber, body)),
    refused: errors.invalid("access_token", "was refused by Meta for this number", hint),
  };
}

export const connectOwnSender = route({
  route: "POST /v1/senders",
  name: "connectSender",
  summary:
    "Connect the app's own Telegram bot or WhatsApp number (201), or restore one that it had, with its queue (200)",
  body: Connection,
  status: 201,
  answer: Sender,
  async handle(call) {
    const { runtime, channels, caller, body, commit } = call;
    const channel = channels.get(body.channel);
    if (body.channel === "imessage") throw errors.operatorOnly("connect an iMessage line");
    await requireLiveKey(call, "connect its own sender");

    const { credentials, refused } = readCredentials(body);
    const explain = (trouble: Trouble) =>
      trouble.kind === "unauthorized" ? refused : errors.channelUnreachable(trouble.reason, trouble.waitMs);
    const identity = await channel.identify(credentials, call.signal());
    if (identity.kind === "unauthorized" && identity.reason === "number_not_found") {
      throw errors.invalid("phone_number_id", "names no number that this token may use");
    }
    if (identity.kind !== "identity") throw explain(identity);
    // The address is given to Meta by hand. This shows now, rather than by silence, that it would never be called.
    const subscribed = (await channel.hooks?.subscribe(credentials, runtime.config.baseUrl, call.signal())) ?? {
      kind: "done",
    };
    if (subscribed.kind === "refused") {
      throw errors.invalid("business_account_id", `was refused: ${subscribed.refusal.message.replace(/\.$/, "")}`);
    }
    if (subscribed.kind !== "done") throw explain(subscribed);

    return commit(async (tx) => {
      const known = await lockBot(tx, body.channel, identity.vendorId);
      if (known.some(({ app_id, status }) => app_id === null && status !== "banned")) throw errors.sandboxBot();
      const connection = { ...identity, app: caller.scope.app_id, channel: body.channel, credentials };
      const { sender, created } = await connectSender(tx, channels, known, connection);
      const verify_token = channel.hooks?.verifyToken?.(credentials);
      const webhook = verify_token ? { url: hookUrl(runtime, sender.channel, sender.id), verify_token } : undefined;
      return new Prepared(JSON.stringify({ ...toSender(sender, channels), webhook }), created ? 201 : 200);
    });
  },
});

export const disconnectOwnSender = route({
  route: "DELETE /v1/senders/{id}",
  name: "disconnectSender",
  summary: "Disconnect a dedicated sender. It becomes banned, and its queue waits in case it is connected again",
  answer: Sender,
  async handle({ runtime, channels, caller, id, commit }) {
    const sender = await getSender(runtime.sql, caller.scope, id);
    if (sender.app_id === null) throw errors.operatorOnly("disconnect a sandbox sender");
    return commit(async (tx) => toSender(await disconnectSender(tx, channels, sender), channels));
  },
});
