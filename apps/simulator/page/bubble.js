import { cardOf, renderCard } from "./cards.js";
import { offers } from "./channels.js";
import { element, externalLink } from "./dom.js";
import { KIND_NAMES } from "./media.js";
import { renderText } from "./rich-text.js";

const timeFormat = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

/** One line that stands for a message. */
export function summary(message) {
  return message.text ?? KIND_NAMES[message.file?.kind] ?? cardOf(message)?.title ?? "";
}

/** The buttons' `name` says what they do, which message-actions.js acts on. */
export function messageParts(message, repliedTo, media) {
  const date = new Date(message.date * 1000);
  const quote = repliedTo ? summary(repliedTo) : "Deleted message";
  const status = message.status
    ? element("span", { className: `status ${message.status}` }, ` · ${message.status}`)
    : "";
  const writer = message.author?.name ?? message.author?.id;
  const bubble = element(
    "article",
    {
      className: `bubble ${message.from} ${message.file ? `has-${message.file.kind}` : ""}`,
      dir: "auto",
      ariaLabel: `From ${{ bot: "the bot", person: "you" }[message.from] ?? writer}`,
    },
    message.from === "other" ? element("b", { className: "writer" }, writer) : "",
    message.reply_to ? element("blockquote", { className: "quoted" }, quote) : "",
    media ?? renderCard(message),
    message.text ? element("span", {}, ...renderText(message)) : "",
    element(
      "time",
      { dateTime: date.toISOString() },
      message.topic && offers("thread") ? "in a thread " : "",
      message.edited ? "edited " : "",
      timeFormat.format(date),
      status,
    ),
    reactions(message),
    message.unheard ? element("small", { className: "unheard" }, "The bot did not get this.") : "",
  );
  const more = element("button", { className: "more icon", name: "more", ariaLabel: "Reply, edit or react" }, "⋯");
  return [bubble, ...buttonRows(message), more];
}

function reactions({ reactions: given }) {
  if (!given) return "";
  const { bot, person } = given;
  return element(
    "div",
    { className: "reactions" },
    bot ? element("span", { role: "img", ariaLabel: `The bot reacted ${bot}` }, inColour(bot)) : "",
    person ? element("button", { name: "unreact", ariaLabel: `Remove your ${person}` }, inColour(person)) : "",
  );
}

/** Telegram's reactions lack the selector without which ❤ and its like are drawn as text. */
export const inColour = (emoji) =>
  emoji.replace(/(?!\p{Emoji_Presentation})\p{Extended_Pictographic}(?!\ufe0f)/gu, "$&\ufe0f");

function buttonRows({ buttons = [], button_rows = [], taps = [] }) {
  const lastTap = taps.at(-1);
  const nodes = buttons.map(({ label, data, url }, index) => {
    if (url)
      return /^https?:\/\//.test(url)
        ? externalLink(url, `${label} ↗`)
        : element("button", { disabled: true, title: url }, label);
    const isWaiting = lastTap?.data === data && !lastTap.answered;
    const title = isWaiting ? "The bot has not answered this tap" : "";
    return element(
      "button",
      { name: `tap ${index}`, value: data, className: isWaiting ? "waiting" : "", title },
      label,
    );
  });
  return button_rows.map((count) => element("div", { className: "button-row" }, ...nodes.splice(0, count)));
}
