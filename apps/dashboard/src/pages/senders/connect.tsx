import type { Sender } from "@switchboard/shared/contract/resources";
import { useState } from "preact/hooks";
import { useApp, useSession } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import { Dialog, Field, Form, Note, toast } from "../../ui/index.ts";
import { BotFatherSteps, SimulatorSteps } from "./bot-steps.tsx";
import { FormEnd, PASTED, useValues } from "./form.tsx";
import { WebhookSteps } from "./webhook-steps.tsx";

interface ConnectProps {
  /** The sender to restore, if it is not a new one. */
  again?: Sender;
  onConnected(): Promise<void>;
  onClose(): void;
}

const NUMBER_LABELS = {
  phone_number_id: "Phone number ID",
  business_account_id: "Business account ID",
  access_token: "Access token",
  app_secret: "App secret",
};

export function ConnectBot({ again, onConnected, onClose }: ConnectProps) {
  const { v1 } = useApp();
  const { simulator_url } = useSession();
  const { values, bind } = useValues({ bot_token: "" });
  const connect = useAction(async () => {
    const sender = await v1.post<Sender>("/senders", { channel: "telegram", ...values });
    await onConnected();
    toast(`${sender.display_name} is connected`);
    onClose();
  });
  return (
    <Dialog title={again ? `Reconnect ${again.display_name}` : "Connect a Telegram bot"} onClose={onClose}>
      {simulator_url ? <SimulatorSteps url={simulator_url} again={again} /> : <BotFatherSteps again={again} />}
      <Form onSubmit={connect.run}>
        <Field label="Bot token" hint="Stored encrypted. Stop any other program that uses this bot.">
          <input {...PASTED} {...bind("bot_token")} placeholder="123456:ABC-DEF…" autofocus />
        </Field>
        <FormEnd action="Connect" state={connect} labels={{ bot_token: "The token" }} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}

export function ConnectNumber({ again, onConnected, onClose }: ConnectProps) {
  const { v1 } = useApp();
  const { base_url, simulator_url } = useSession();
  const { values, bind } = useValues({
    phone_number_id: "",
    business_account_id: "",
    access_token: "",
    app_secret: "",
  });
  const [webhook, setWebhook] = useState<Sender["webhook"]>();
  const connect = useAction(async () => {
    const sender = await v1.post<Sender>("/senders", { channel: "whatsapp", ...values });
    await onConnected();
    setWebhook(sender.webhook);
  });
  // The same dialog stays open: closing one for another would end the whole flow.
  if (webhook) {
    return (
      <Dialog wide title="Give Meta the webhook" onClose={onClose}>
        <WebhookSteps webhook={webhook} onClose={onClose} />
      </Dialog>
    );
  }
  return (
    <Dialog wide title={again ? `Reconnect ${again.display_name}` : "Connect a WhatsApp number"} onClose={onClose}>
      <ol class="sender-steps">
        <li>
          In{" "}
          <a href="https://developers.facebook.com/apps" target="_blank" rel="noreferrer">
            Meta's console
          </a>
          , {again ? "open the app that has this number." : "make an app with the WhatsApp product and add a number."}
        </li>
        <li>
          Make a system user's token with the permissions <code>whatsapp_business_messaging</code> and{" "}
          <code>whatsapp_business_management</code>.
        </li>
        <li>Fill in the form. You then get a webhook address to give to Meta.</li>
      </ol>
      {!base_url.startsWith("https:") && !simulator_url && (
        <Note tone="warning">
          Meta calls only public HTTPS addresses, and this server's is {base_url}. The number will receive nothing until
          the operator changes <code>BASE_URL</code>.
        </Note>
      )}
      <Form onSubmit={connect.run}>
        <div class="grid">
          <Field label={NUMBER_LABELS.phone_number_id} hint="Meta's id for it, not the phone number.">
            <input {...PASTED} {...bind("phone_number_id")} autofocus />
          </Field>
          <Field label={NUMBER_LABELS.business_account_id} hint="Of the WhatsApp account that holds the number.">
            <input {...PASTED} {...bind("business_account_id")} />
          </Field>
          <Field label={NUMBER_LABELS.access_token} hint="Stored encrypted.">
            <input {...PASTED} {...bind("access_token")} type="password" />
          </Field>
          <Field label={NUMBER_LABELS.app_secret} hint="In the Meta app's basic settings.">
            <input {...PASTED} {...bind("app_secret")} type="password" />
          </Field>
        </div>
        <p class="hint">
          Meta charges for messages, and its terms restrict general-purpose AI assistants. Read both first.
        </p>
        <FormEnd action="Connect" state={connect} labels={NUMBER_LABELS} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}
