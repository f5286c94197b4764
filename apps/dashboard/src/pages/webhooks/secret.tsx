import { useState } from "preact/hooks";
import { useApp } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import { CopyField, Dialog, Done, Field, Form, FormEnd, Note } from "../../ui/index.ts";

export function SecretDialog({ secret, onClose }: { secret: string; onClose(): void }) {
  return (
    <Dialog title="Signing secret" onClose={onClose}>
      <p class="muted">Your server checks each delivery's signature with it.</p>
      <CopyField label="signing secret" value={secret} />
      <Note tone="warning">Copy it now. It is not shown again.</Note>
      <Done onClick={onClose} />
    </Dialog>
  );
}

export function RotateDialog({ endpoint, onClose }: { endpoint: string; onClose(): void }) {
  const { v1 } = useApp();
  const [overlap, setOverlap] = useState("86400");
  const [secret, setSecret] = useState<string>();
  const rotate = useAction(async () => {
    const path = `/webhook_endpoints/${endpoint}/rotate_secret`;
    setSecret((await v1.post<{ secret: string }>(path, { overlap_seconds: Number(overlap) })).secret);
  });
  if (secret) return <SecretDialog secret={secret} onClose={onClose} />;
  return (
    <Dialog title="Rotate the signing secret" onClose={onClose}>
      <Form action={rotate}>
        <Field label="The old secret ends" hint="Until then, deliveries carry both signatures.">
          <select value={overlap} onChange={(event) => setOverlap(event.currentTarget.value)}>
            <option value="0">Now</option>
            <option value="3600">In an hour</option>
            <option value="86400">In 24 hours</option>
            <option value="604800">In 7 days</option>
          </select>
        </Field>
        <FormEnd label="Rotate" onCancel={onClose} />
      </Form>
    </Dialog>
  );
}
