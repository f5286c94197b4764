import type { InboxRow } from "@switchboard/shared/contract/admin";
import { Bot, Hand } from "lucide-preact";
import { useRef } from "preact/hooks";
import { useApp, useSession } from "../../lib/context.ts";
import { useAction, useKeys } from "../../lib/hooks.ts";
import { Button, ErrorNote } from "../../ui/index.ts";

/** Says who answers this conversation, and changes that. */
export function ControlBar({
  row: {
    conversation: { id, control },
    taken_by,
  },
}: {
  row: InboxRow;
}) {
  const { v1 } = useApp();
  const isHuman = control === "human";
  const change = useAction(() => v1.patch(`/conversations/${id}`, { control: isHuman ? "agent" : "human" }));
  const { user } = useSession();
  const take = useAction(() => v1.patch(`/conversations/${id}`, { control: "human" }));
  const bar = useRef<HTMLDivElement>(null);
  useKeys({ H: () => bar.current?.querySelector("button")?.click() });
  return (
    <div ref={bar} class={`chat-control chat-control-${control}`}>
      <p aria-live="polite">{isHuman ? `${taken_by ?? "A person"} is in control.` : "The agent is in control."}</p>
      <Button small icon={isHuman ? Bot : Hand} busy={change.busy} onClick={() => change.run()}>
        {isHuman ? "Hand back" : "Take over"}
      </Button>
      {isHuman && taken_by !== user?.name && (
        <Button small icon={Hand} busy={take.busy} onClick={() => take.run()}>
          Take it
        </Button>
      )}
      <ErrorNote error={change.error ?? take.error} />
    </div>
  );
}
