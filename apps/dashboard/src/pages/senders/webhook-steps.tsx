import type { Sender } from "@switchboard/shared/contract/resources";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button, CopyField, Note } from "../../ui/index.ts";

const WEBHOOK_FIELDS = [
  "messages",
  "message_template_status_update",
  "phone_number_quality_update",
  "account_update",
  "user_preferences",
];

export function WebhookSteps({ webhook, onClose }: { webhook: NonNullable<Sender["webhook"]>; onClose(): void }) {
  const steps = useRef<HTMLDivElement>(null);
  // The form that had the focus is gone.
  useLayoutEffect(() => steps.current?.querySelector("button")?.focus(), []);
  return (
    <div class="stack" ref={steps}>
      <Note tone="success">The number is connected. It receives messages once Meta has this webhook.</Note>
      <ol class="sender-steps">
        <li>
          Under the Meta app's webhooks, enter this callback URL:
          <CopyField label="callback URL" value={webhook.url} />
        </li>
        <li>
          Enter this verify token, and save:
          <CopyField label="verify token" value={webhook.verify_token} />
        </li>
        <li>
          Subscribe to these fields:
          <div class="row">
            {WEBHOOK_FIELDS.map((field) => (
              <code class="sender-chip" key={field}>
                {field}
              </code>
            ))}
          </div>
        </li>
      </ol>
      <p class="hint">To see these again, reconnect the number.</p>
      <div class="actions">
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </div>
  );
}
