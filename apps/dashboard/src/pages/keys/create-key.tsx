import type { NewKey } from "@switchboard/shared/contract/admin";
import { Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import { useApp } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import { explainFailure } from "../../lib/words.ts";
import { Button, CopyField, Dialog, Note, toast } from "../../ui/index.ts";

/** Makes a key and shows it, this once. */
export function useCreateKey() {
  const { admin, mode } = useApp();
  const [key, setKey] = useState<string>();
  const create = useAction(() =>
    admin.post<NewKey>("/keys").then(
      (made) => setKey(made.key),
      (error: Error) => toast(explainFailure(error)),
    ),
  );
  const close = () => setKey(undefined);
  return {
    button: (
      <Button variant="primary" icon={Plus} busy={create.busy} onClick={() => create.run()}>
        Create {mode} key
      </Button>
    ),
    dialog: key && (
      <Dialog title={`Your new ${mode} key`} wide onClose={close}>
        <Note tone="warning">Copy it now. It is stored only as a digest, so it cannot be shown again.</Note>
        <CopyField label="key" value={key} />
        <p class="muted">The commands on the overview read it from your shell:</p>
        <CopyField label="command" value={`export KEY=${key}`} />
        <div class="actions">
          <Button variant="primary" onClick={close}>
            Done
          </Button>
        </div>
      </Dialog>
    ),
  };
}
