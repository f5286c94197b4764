import type { Contact } from "@switchboard/shared/contract/resources";
import { Users } from "lucide-preact";
import { Icon } from "../../ui/index.ts";

export function Avatar({ contact }: { contact: Contact }) {
  const initials = contact.display_name
    ?.match(/(?<=^|\s)\p{L}/gu)
    ?.slice(0, 2)
    .join("");
  return (
    <span class={`chat-avatar chat-avatar-${contact.channel}`} aria-hidden="true">
      {contact.kind === "group" ? <Icon of={Users} /> : (initials?.toUpperCase() ?? "#")}
    </span>
  );
}
