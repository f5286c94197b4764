import type { NewKey } from "@switchboard/shared/contract/admin";
import { KeyScope } from "@switchboard/shared/contract/rights";
import { Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import { useApp } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import { explainFailure } from "../../lib/words.ts";
import { Button, Checkbox, CopyField, Dialog, Done, Form, FormEnd, Note, toast } from "../../ui/index.ts";

const ALLOWS: Record<KeyScope, string> = {
  read: "Reads everything, and follows the stream.",
  send: "Answers turns, sends, uploads, and hands over to staff.",
  staff: "Writes as a person, and hands back to the agent.",
  manage: "Changes senders, webhooks, templates and settings, broadcasts, and erases.",
};

/** Makes a key and shows it, this once. */
export function useCreateKey() {
  const { admin, mode } = useApp();
  const [key, setKey] = useState<string>();
  const [scopes, setScopes] = useState<KeyScope[]>();
  const make = () =>
    admin.post<NewKey>("/keys", { scopes }).then((made) => {
      setScopes(undefined);
      setKey(made.key);
    });
  const create = useAction(() => make().catch((error: Error) => toast(explainFailure(error))));
  const limit = useAction(make);
  const close = () => setKey(undefined);
  return {
    button: (
      <Button variant="primary" icon={Plus} busy={create.busy} onClick={() => create.run()}>
        Create {mode} key
      </Button>
    ),
    limitedButton: <Button onClick={() => setScopes(["read"])}>Create a limited key…</Button>,
    dialog: scopes ? (
      <Dialog title={`A limited ${mode} key`} onClose={() => setScopes(undefined)}>
        <Form action={limit}>
          {KeyScope.options.map((scope) => (
            <Checkbox
              key={scope}
              label={scope}
              hint={ALLOWS[scope]}
              checked={scopes.includes(scope)}
              onChange={(on) => setScopes(on ? [...scopes, scope] : scopes.filter((it) => it !== scope))}
            />
          ))}
          <FormEnd label="Create" onCancel={() => setScopes(undefined)} />
        </Form>
      </Dialog>
    ) : (
      key && (
        <Dialog title={`Your new ${mode} key`} wide onClose={close}>
          <Note tone="warning">Copy it now. It is stored only as a digest, so it cannot be shown again.</Note>
          <CopyField label="key" value={key} />
          <p class="muted">The commands on the overview read it from your shell:</p>
          <CopyField label="command" value={`export KEY=${key}`} />
          <Done onClick={close} />
        </Dialog>
      )
    ),
  };
}
