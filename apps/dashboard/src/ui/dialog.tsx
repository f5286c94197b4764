import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { useAction } from "../lib/hooks.ts";
import { Button } from "./controls.tsx";
import { ErrorNote } from "./states.tsx";

interface DialogProps {
  title: string;
  wide?: boolean;
  onClose(): void;
  children: ComponentChildren;
}

/** Open for as long as it is rendered. The browser keeps the focus inside, and gives it back. */
export function Dialog({ title, wide, onClose, children }: DialogProps) {
  const ref = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      class={wide ? "dialog dialog-wide" : "dialog"}
      aria-labelledby={id}
      onClose={(event) => event.currentTarget.isConnected && onClose()}
    >
      <h2 id={id}>{title}</h2>
      <div class="stack">{children}</div>
      <Button class="dialog-close" variant="ghost" small icon={X} aria-label="Close" onClick={onClose} />
    </dialog>
  );
}

/** Asks before something that cannot be undone, and closes once that has worked. */
export function Confirm({
  action,
  onConfirm,
  children,
  ...dialog
}: DialogProps & { action: string; onConfirm(): Promise<unknown> }) {
  const confirm = useAction(() => onConfirm().then(dialog.onClose));
  return (
    <Dialog {...dialog}>
      <div class="muted">{children}</div>
      <ErrorNote error={confirm.error} />
      <div class="actions">
        <Button onClick={dialog.onClose}>Cancel</Button>
        <Button variant="danger" busy={confirm.busy} onClick={() => confirm.run()}>
          {action}
        </Button>
      </div>
    </Dialog>
  );
}

/** Ends a dialog that only shows something. */
export function Done({ onClick }: { onClick(): void }) {
  return (
    <div class="actions">
      <Button variant="primary" onClick={onClick}>
        Done
      </Button>
    </div>
  );
}
