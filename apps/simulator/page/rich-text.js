import { element, externalLink } from "./dom.js";

const TAGS = {
  bold: "strong",
  italic: "em",
  underline: "u",
  strikethrough: "s",
  code: "code",
  blockquote: "blockquote",
  expandable_blockquote: "blockquote",
};

const BARE_URL = /(https?:\/\/[^\s<>]*[^\s<>.,;:!?)"'])/;

/** Relies on the simulator having stored the entities nested, outermost first. */
export function renderText({ text, entities = [] }) {
  const remaining = [...entities];

  function render(start, end, detectsLinks) {
    const plain = (from, to) => (detectsLinks ? withLinks(text.slice(from, to)) : [text.slice(from, to)]);
    const nodes = [];
    let position = start;
    while (remaining.length > 0 && remaining[0].offset < end) {
      const entity = remaining.shift();
      nodes.push(...plain(position, entity.offset));
      position = entity.offset + entity.length;
      const isLiteral = ["code", "pre", "text_link"].includes(entity.type);
      nodes.push(wrap(entity, render(entity.offset, position, detectsLinks && !isLiteral)));
    }
    return [...nodes, ...plain(position, end)];
  }

  return render(0, text.length, true);
}

function wrap(entity, children) {
  if (entity.type === "text_link" && /^https?:\/\//.test(entity.url)) return externalLink(entity.url, ...children);
  if (entity.type === "spoiler") return element("span", { className: "spoiler", tabIndex: 0 }, ...children);
  if (entity.type === "pre") return element("pre", { title: entity.language ?? "" }, ...children);
  return element(TAGS[entity.type] ?? "span", {}, ...children);
}

function withLinks(text) {
  return text.split(BARE_URL).map((piece, index) => (index % 2 === 1 ? externalLink(piece, piece) : piece));
}
