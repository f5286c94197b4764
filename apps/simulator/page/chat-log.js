import { byId, element } from "./dom.js";
import { renderText } from "./rich-text.js";

const NEAR_END_PIXELS = 80;
const dayFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "long" });
const timeFormat = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

const log = byId("log");
const shown = new Map();
let shownChat;
let lastDay;

/** Empties the log unless it already shows this chat, so that reconnecting keeps the reader's place. */
export function showChat({ bot, person }) {
  const chat = `${bot.id}:${person.id}`;
  if (chat === shownChat) return;
  shownChat = chat;
  lastDay = undefined;
  shown.clear();
  log.replaceChildren();
}

/** Message ids count from 1 without gaps. */
export const lastMessageId = () => shown.size;

export function appendMessages(messages) {
  const wasAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_END_PIXELS;
  for (const message of messages) {
    const date = new Date(message.date * 1000);
    const day = dayFormat.format(date);
    if (day !== lastDay) log.append(element("p", { className: "day" }, day));
    lastDay = day;
    log.append(bubble(message, date));
    shown.set(message.id, message);
  }
  // Someone who scrolled up to read is left there, unless they wrote something themselves.
  if (wasAtEnd || messages.some((message) => message.from === "person")) log.scrollTop = log.scrollHeight;
}

function bubble(message, date) {
  const repliedTo = shown.get(message.reply_to);
  return element(
    "article",
    {
      className: `bubble ${message.from}`,
      dir: "auto",
      ariaLabel: message.from === "bot" ? "From the bot" : "From you",
    },
    repliedTo ? element("blockquote", { className: "quoted" }, repliedTo.text) : "",
    element("span", {}, ...renderText(message)),
    element("time", { dateTime: date.toISOString() }, timeFormat.format(date)),
  );
}
