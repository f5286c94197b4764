import { messageParts } from "./bubble.js";
import { arrange, byId, element } from "./dom.js";
import { renderFile } from "./media.js";
import { renderText } from "./rich-text.js";

const NEAR_END_PIXELS = 80;
const TOAST_MS = 4000;
const dayFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "long" });

const log = byId("log");
/** By message id. Nodes are kept between updates, so that a player goes on playing and the focus stays. */
let shown = new Map();
/** Day labels and albums. */
const groups = new Map();
let shownChat;
let isAtEnd = true;
let lastScrollTop = 0;
let toastTimer;

/**
 * Empties the log unless it already shows this chat, so that reconnecting keeps the reader's place.
 * Returns whether it replaced another chat.
 */
export function showChat({ sender, person, place }) {
  const previous = shownChat;
  shownChat = `${sender.channel}:${sender.id}:${person.id}:${place.key}`;
  if (shownChat === previous) return false;
  shown.clear();
  groups.clear();
  log.replaceChildren();
  isAtEnd = true;
  return previous !== undefined;
}

export const shownMessage = (id) => shown.get(id)?.message;

/** Takes the whole chat. */
export function showMessages(messages, draft) {
  const before = shown;
  shown = new Map();
  for (const message of messages) shown.set(message.id, refresh(before.get(message.id), message));
  arrange(log, [...layOut(messages), ...(draft ? [draftNode(draft)] : [])]);
  // Someone who scrolled up to read is left there, unless they wrote something themselves.
  if (messages.some(({ id, from }) => from === "person" && !before.has(id))) isAtEnd = true;
  keepAtEnd();
}

/** Hidden from screen readers, which would read all of it out at every step. They get the message. */
function draftNode(draft) {
  const bubble = element("div", { className: "bubble bot", dir: "auto" }, ...renderText(draft));
  return element("div", { className: "message bot draft", ariaHidden: "true" }, bubble);
}

function refresh(old, message) {
  const repliedTo = shownMessage(message.reply_to);
  const state = JSON.stringify([message, repliedTo?.id, repliedTo?.text]);
  if (old?.state === state) return old;
  const node = old?.node ?? element("div", { className: `message ${message.from}` });
  const media = old?.media ?? (message.file && renderFile(message.file));
  const focused = node.contains(document.activeElement) ? document.activeElement : undefined;
  node.dataset.id = message.id;
  node.replaceChildren(...messageParts(message, repliedTo, media));
  if (focused) {
    const successor = [...node.querySelectorAll("button")].find(({ name }) => name === focused.name);
    (focused.isConnected ? focused : (successor ?? node.querySelector(".more"))).focus({ preventScroll: true });
  }
  const answer = message.taps?.findLast((tap, index) => tap.answer && !old?.message.taps?.[index]?.answered)?.answer;
  if (old && answer) showToast(answer);
  return { message, state, node, media };
}

function layOut(messages) {
  const group = (key, create) => groups.get(key) ?? groups.set(key, create()).get(key);
  const nodes = new Set();
  const albums = new Map();
  for (const { id, date, album } of messages) {
    const day = dayFormat.format(date * 1000);
    nodes.add(group(`day ${day}`, () => element("p", { className: "day" }, day)));
    const { node } = shown.get(id);
    const frame =
      album && group(`album ${album}`, () => element("div", { className: "album", role: "group", ariaLabel: "Album" }));
    if (frame) albums.set(frame, [...(albums.get(frame) ?? []), node]);
    nodes.add(frame || node);
  }
  for (const [frame, members] of albums) arrange(frame, members);
  return [...nodes];
}

function showToast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), TOAST_MS);
}

function keepAtEnd() {
  if (isAtEnd) log.scrollTop = log.scrollHeight;
}

log.addEventListener("scroll", () => {
  // Only scrolling up leaves the end: a picture that has just loaded also moves it away.
  const isNearEnd = log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_END_PIXELS;
  isAtEnd = isNearEnd || (isAtEnd && log.scrollTop >= lastScrollTop);
  lastScrollTop = log.scrollTop;
});
for (const event of ["load", "loadedmetadata"]) log.addEventListener(event, keepAtEnd, { capture: true });
new ResizeObserver(keepAtEnd).observe(log);
