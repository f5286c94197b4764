import { CHANNEL_FACTS } from "@switchboard/shared/contract/channels";
import type { Groups, Sender } from "@switchboard/shared/contract/resources";
import { useState } from "preact/hooks";
import { useApp } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import { bindValue, ErrorNote, Field, Form, FormEnd, Segmented, Time, toast } from "../../ui/index.ts";

const OPTIONS: Record<Groups, string> = { off: "Off", addressed: "Addressed", context: "Context", all: "All" };

const EFFECTS = {
  off: "Groups are ignored.",
  addressed: "Your agent gets what mentions the bot or replies to it. Other talk is not stored.",
  context: "Your agent is woken when addressed. Other talk is stored, and is in its history.",
  all: "Every message in a group wakes your agent.",
};

export function GroupSettings({ sender }: { sender: Sender }) {
  const { v1 } = useApp();
  const { groups = "off", wake_words = [], group_ignored_at } = sender;
  const [typed, setTyped] = useState<string>();
  const change = useAction((next: Groups) => v1.patch(`/senders/${sender.id}`, { groups: next }));
  const save = useAction(async () => {
    if (typed === undefined) return;
    await v1.patch(`/senders/${sender.id}`, {
      wake_words: typed.split(/[,，、]/).flatMap((word) => word.trim() || []),
    });
    setTyped(undefined);
    toast("Wake words saved");
  });
  if (!CHANNEL_FACTS[sender.channel].groups) return null;

  return (
    <>
      <div class="row">
        <strong>Groups</strong>
        <Segmented label={`Groups of ${sender.display_name}`} options={OPTIONS} value={groups} onChange={change.run} />
        <p class="hint">
          {EFFECTS[groups]}{" "}
          {group_ignored_at && (
            <>
              One was last ignored <Time at={group_ignored_at} />.
            </>
          )}
        </p>
      </div>
      <ErrorNote error={change.error} />
      {groups !== "off" && (
        <Form action={save}>
          <Field
            label="Wake words"
            name="wake_words"
            hint="With commas between them. A message with one of these is for the bot."
          >
            <input {...bindValue(typed ?? wake_words.join(", "), setTyped)} />
          </Field>
          {typed !== undefined && <FormEnd label="Save" onCancel={() => setTyped(undefined)} />}
        </Form>
      )}
    </>
  );
}
