import { element } from "./dom.js";

/** A message that is neither text nor a file, as an icon and two lines. */
export function cardOf({ venue, location, contact, poll, dice, rich_message }) {
  if (venue) return { icon: "📍", title: venue.title, detail: venue.address };
  if (location) return { icon: "📍", title: "Location", detail: `${location.latitude}, ${location.longitude}` };
  if (contact)
    return { icon: "👤", title: `${contact.first_name} ${contact.last_name ?? ""}`, detail: contact.phone_number };
  if (poll) return { icon: "📊", title: poll.question, detail: poll.options.map(({ text }) => `○ ${text}`).join("\n") };
  if (dice) return { icon: dice.emoji, title: "Dice", detail: `Rolled ${dice.value}` };
  if (rich_message) return { icon: "¶", title: "Rich message", detail: rich_message.blocks.map(plainText).join("\n") };
  return undefined;
}

export function renderCard(message) {
  const card = cardOf(message);
  if (!card) return "";
  return element(
    "div",
    { className: "card" },
    element("i", { ariaHidden: "true" }, card.icon),
    element("div", {}, element("b", {}, card.title), element("small", {}, card.detail)),
  );
}

/** Scripts may send any shape, so this assumes none. */
function plainText(node) {
  if (typeof node === "string") return node;
  if (Array.isArray(node)) return node.map(plainText).join("");
  if (node?.text) return plainText(node.text);
  const children = node?.blocks ?? node?.items ?? node?.cells;
  return Array.isArray(children) ? children.flat().map(plainText).join("\n") : "";
}
