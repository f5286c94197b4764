import type { Sender } from "@switchboard/shared/contract/resources";
import { useApp } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import { ErrorNote, Segmented, toast } from "../../ui/index.ts";

type Access = NonNullable<Sender["access"]>;

const OPTIONS: Record<Access, string> = { open: "Anyone", invited: "Invited only" };
const EFFECTS = {
  open: "Everyone who writes reaches your agent.",
  invited: "Only people who opened an invite, or whom your app wrote to first, reach your agent.",
};

export function AccessSwitch({ sender }: { sender: Sender }) {
  const { v1 } = useApp();
  const { access = "open" } = sender;
  const change = useAction(async (next: Access) => {
    await v1.patch(`/senders/${sender.id}`, { access: next });
    toast(`${sender.display_name} is ${next === "open" ? "open to anyone" : "by invitation only"}`);
  });
  return (
    <>
      <div class="row">
        <Segmented label={`Access to ${sender.display_name}`} options={OPTIONS} value={access} onChange={change.run} />
        <p class="hint">{EFFECTS[access]}</p>
      </div>
      <ErrorNote error={change.error} />
    </>
  );
}
