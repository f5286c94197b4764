import type { Contact } from "@switchboard/shared/contract/resources";

export function Avatar({ contact }: { contact: Contact }) {
  const initials = contact.display_name
    ?.match(/(?<=^|\s)\p{L}/gu)
    ?.slice(0, 2)
    .join("");
  return (
    <span class={`chat-avatar chat-avatar-${contact.channel}`} aria-hidden="true">
      {initials?.toUpperCase() ?? "#"}
    </span>
  );
}
