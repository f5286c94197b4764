import MarkdownIt, { type Token } from "markdown-it";
import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";

const parser = new MarkdownIt({ html: false });
const BREAKS = ["softbreak", "hardbreak"];

/** Elements are made from tokens, and never from a string of HTML, so no text can become markup. */
function toNodes(tokens: Token[]): ComponentChildren[] {
  const root: ComponentChildren[] = [];
  const open: { token: Token; children: ComponentChildren[] }[] = [];
  const add = (node: ComponentChildren) => (open.at(-1)?.children ?? root).push(node);
  for (const token of tokens) {
    if (token.nesting > 0) open.push({ token, children: [] });
    else if (token.nesting < 0) {
      const closed = open.pop();
      if (closed) add(toElement(closed.token, closed.children));
    } else add(toLeaf(token));
  }
  return root;
}

function toElement(token: Token, children: ComponentChildren[]): ComponentChildren {
  if (token.hidden) return children;
  if (token.tag === "a") return <Address url={String(token.attrGet("href"))}>{children}</Address>;
  // The page has headings of its own.
  if (/^h\d$/.test(token.tag))
    return (
      <p>
        <strong>{children}</strong>
      </p>
    );
  return h(token.tag, { start: token.attrGet("start") }, children);
}

function toLeaf(token: Token): ComponentChildren {
  const { type, content, children } = token;
  if (type === "inline") return toNodes(children ?? []);
  // A picture is not loaded: its host would learn who reads the chat.
  if (type === "image") return <Address url={String(token.attrGet("src"))}>{content || "Picture"}</Address>;
  if (type === "fence" || type === "code_block") return <pre>{content}</pre>;
  if (type === "code_inline") return <code>{content}</code>;
  if (type === "hr") return <hr />;
  return BREAKS.includes(type) ? <br /> : content;
}

function Address({ url, children }: { url: string; children: ComponentChildren }) {
  if (!/^(https?|mailto|tel):/i.test(url)) return <>{children}</>;
  return (
    <a href={url} title={url} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

export function Markdown({ text }: { text: string }) {
  return (
    <div class="chat-markdown" dir="auto">
      {useMemo(() => toNodes(parser.parse(text, {})), [text])}
    </div>
  );
}

/** The start of a markdown text, as plain words. */
export function withoutMarkup(text: string): string {
  const wordsOf = ({ type, content, children, block }: Token): string =>
    (children?.map(wordsOf).join("") ?? content) + (block || BREAKS.includes(type) ? " " : "");
  return parser.parse(text.slice(0, 500), {}).map(wordsOf).join("").replace(/\s+/g, " ").trim();
}
