import { CHANNEL_FACTS } from "@switchboard/shared/contract/channels";
import type { Sender } from "@switchboard/shared/contract/resources";
import { useState } from "preact/hooks";
import { useApp, useSession } from "../../lib/context.ts";
import { Dialog, Field, Form, Note, toast } from "../../ui/index.ts";
import { ConnectEnd, PASTED, useConnect, useValues } from "./form.tsx";
import { WebhookSteps } from "./webhook-steps.tsx";

interface ConnectProps {
  channel: Sender["channel"];
  /** The sender to restore, if it is not a new one. */
  again?: Sender;
  onClose(): void;
}

/** The dialog that a vendor's folder describes in its `ConnectForm`. */
export function Connect({ channel, again, onClose }: ConnectProps) {
  const { v1 } = useApp();
  const { base_url, simulator_url } = useSession();
  const { form } = CHANNEL_FACTS[channel];
  const fields = form?.fields ?? [];
  const { values, bind } = useValues(Object.fromEntries(fields.map(({ name }) => [name, ""])));
  const [webhook, setWebhook] = useState<Sender["webhook"]>();
  const connect = useConnect(values, async (take_over) => {
    const sender = await v1.post<Sender>("/senders", { channel, ...values }, { take_over, restores: again?.id });
    if (sender.webhook) return setWebhook(sender.webhook);
    toast(`${sender.display_name} is connected`);
    onClose();
  });
  if (!form) return null;
  // The same dialog stays open: closing one for another would end the whole flow.
  if (webhook && form.webhook) {
    return (
      <Dialog wide title={form.webhook.title} onClose={onClose}>
        <WebhookSteps webhook={webhook} texts={form.webhook} onClose={onClose} />
      </Dialog>
    );
  }

  const known = { base_url, simulator_url, username: again?.address.username };
  const simulated = simulator_url ? form.simulated : undefined;
  const steps = again ? (simulated ? [] : form.reconnectSteps) : (simulated ?? form).steps;
  const isWide = fields.length > 1;
  return (
    <Dialog wide={isWide} title={again ? `Reconnect ${again.display_name}` : form.title} onClose={onClose}>
      {simulated && <Note>{render(simulated.note, known)}</Note>}
      {steps.length > 0 && (
        <ol class="sender-steps">
          {steps.map((step) => (
            <li key={step}>{render(step, known)}</li>
          ))}
        </ol>
      )}
      {form.needsHttps && !base_url.startsWith("https:") && !simulator_url && (
        <Note tone="warning">{render(form.needsHttps, known)}</Note>
      )}
      <Form action={connect}>
        <div class={isWide ? "grid" : undefined}>
          {fields.map(({ name, label, hint, placeholder, secret }, index) => (
            <Field key={name} name={name} label={label} hint={hint}>
              <input
                {...PASTED}
                {...bind(name)}
                placeholder={placeholder}
                autofocus={index === 0}
                {...(secret && { type: "password" })}
              />
            </Field>
          ))}
        </div>
        {form.footnote && <p class="hint">{form.footnote}</p>}
        <ConnectEnd asks={connect.asks} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}

/** Placeholders are filled in last, so that no value is read as markup. */
function render(text: string, known: Record<string, string | undefined>) {
  const fill = (part = "") => part.replace(/\{(\w+)\}/g, (_, name) => known[name] ?? "");
  return text.split(/(`[^`]+`|\[[^\]]+\]\([^)]+\))/).map((part) => {
    if (part.startsWith("`")) return <code key={part}>{part.slice(1, -1)}</code>;
    const [, label, url] = /^\[(.+)\]\((.+)\)$/.exec(part) ?? [];
    if (!url) return fill(part);
    return (
      <a key={part} href={fill(url)} target="_blank" rel="noreferrer">
        {label}
      </a>
    );
  });
}
