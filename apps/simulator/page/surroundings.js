import { offers, shownChannel } from "./channels.js";
import { startCommand } from "./deep-link.js";
import { byId } from "./dom.js";

const UNREAD = ["sent", "delivered"];
const ACTIVITIES = {
  typing: "typing",
  upload: "sending a file",
  record: "recording",
  choose: "choosing a sticker",
  find: "finding a location",
};

/** All of the phone but its messages. */
export function showSurroundings({ sender, place, isSandbox }, { data, action, blocked }) {
  const isEmpty = data.length === 0;
  const isBot = sender.channel === "telegram";
  const isGroup = Boolean(place.path);
  const hasLink = isBot && !isGroup && startCommand() !== undefined;
  const status = isBot ? sender.label : shownChannel().title;
  document.title = `${sender.name} · Switchboard simulator`;
  byId("avatar").textContent = [...(isBot ? sender.name : sender.channel)][0].toUpperCase();
  byId("sender-name").textContent = isGroup ? place.label : sender.name;
  // A screen reader announces every write to the status, changed or not.
  if (byId("status").textContent !== status) {
    byId("status").textContent = status;
    byId("problem").textContent = "";
  }
  const activity = action === undefined ? "" : `${ACTIVITIES[action.split("_")[0]]}…`;
  if (byId("activity").textContent !== activity) byId("activity").textContent = activity;
  byId("block").textContent = blocked ? "Unblock" : "Block";
  byId("block").hidden = isGroup || !offers("block") || (isEmpty && !blocked);
  byId("read").hidden = !offers("read") || !data.some(({ from, status }) => from === "bot" && UNREAD.includes(status));
  byId("blocked").hidden = !blocked || isGroup;
  byId("start").hidden = !hasLink;
  byId("empty").hidden = !isEmpty;
  byId("hint-link").hidden = !hasLink;
  byId("hint-sandbox").hidden = hasLink || isGroup || !isSandbox;
  byId("hint-own").hidden = hasLink || isGroup || isSandbox || !isBot;
  byId("hint-connect").hidden = isBot || isGroup;
  byId("hint-group").hidden = !isGroup;
  byId("set-up").hidden = isBot;
}
