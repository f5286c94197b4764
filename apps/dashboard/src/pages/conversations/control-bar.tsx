import type { Conversation } from "@switchboard/shared/contract/resources";
import { Bot, Hand } from "lucide-preact";
import { useApp } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import { announceQueueChange } from "../../lib/queue-changes.ts";
import { Button, ErrorNote } from "../../ui/index.ts";

/** Says who answers this conversation, and changes that. */
export function ControlBar({ conversation: { id, control } }: { conversation: Conversation }) {
  const { v1 } = useApp();
  const isHuman = control === "human";
  const change = useAction(async () => {
    await v1.patch(`/conversations/${id}`, { control: isHuman ? "agent" : "human" });
    announceQueueChange();
  });
  return (
    <div class={`chat-control chat-control-${control}`}>
      <p aria-live="polite">{isHuman ? "A person is in control." : "The agent is in control."}</p>
      <Button small icon={isHuman ? Bot : Hand} busy={change.busy} onClick={() => change.run()}>
        {isHuman ? "Hand back" : "Take over"}
      </Button>
      <ErrorNote error={change.error} />
    </div>
  );
}
