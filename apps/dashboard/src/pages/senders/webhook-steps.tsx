import type { ConnectForm } from "@switchboard/shared/contract/connect-form";
import type { Sender } from "@switchboard/shared/contract/resources";
import { useLayoutEffect, useRef } from "preact/hooks";
import { CopyField, Done, Note } from "../../ui/index.ts";

interface Props {
  webhook: NonNullable<Sender["webhook"]>;
  texts: NonNullable<ConnectForm["webhook"]>;
  onClose(): void;
}

export function WebhookSteps({ webhook, texts, onClose }: Props) {
  const steps = useRef<HTMLDivElement>(null);
  // The form that had the focus is gone.
  useLayoutEffect(() => steps.current?.querySelector("button")?.focus(), []);
  return (
    <div class="stack" ref={steps}>
      <Note tone="success">{texts.connected}</Note>
      <ol class="sender-steps">
        <li>
          {texts.urlStep}
          <CopyField label="callback URL" value={webhook.url} />
        </li>
        <li>
          Enter this verify token, and save:
          <CopyField label="verify token" value={webhook.verify_token} />
        </li>
        <li>
          Subscribe to these fields:
          <div class="row">
            {texts.subscriptions.map((field) => (
              <code class="sender-chip" key={field}>
                {field}
              </code>
            ))}
          </div>
        </li>
      </ol>
      <p class="hint">{texts.again}</p>
      <Done onClick={onClose} />
    </div>
  );
}
