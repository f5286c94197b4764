import {
  type AdapterPostableMessage,
  type CardChild,
  type CardElement,
  cardChildToFallbackText,
  convertEmojiPlaceholders,
  isCardElement,
  stringifyMarkdown,
} from "chat";
import type { Switchboard } from "../client.ts";
import type { ContentInput, Message } from "../generated/types.ts";

type Content = Exclude<ContentInput, string>;
type Button = Extract<Content, { type: "buttons" }>["buttons"][number];

/** Google Chat's emoji are the plain characters, which every channel takes. */
export const withEmoji = (text: string) => convertEmojiPlaceholders(text, "gchat");

const markdown = (text: string): Content => ({ type: "text", text: withEmoji(text), format: "markdown" });

/** A tap gives back only the button's id, so that holds the action's value too. */
const buttonId = (action: string, value: string | undefined) => (value === undefined ? action : `${action}\n${value}`);

export function readButtonId(id: string): { actionId: string; value?: string } {
  const [actionId = "", ...value] = id.split("\n");
  return { actionId, value: value.length > 0 ? value.join("\n") : undefined };
}

function buttonsOf(child: CardChild): Button[] {
  if (child.type === "section") return child.children.flatMap(buttonsOf);
  if (child.type !== "actions") return [];
  return child.children.flatMap((it): Button[] => {
    if (it.type === "link-button") return [{ url: it.url, label: withEmoji(it.label) }];
    if (it.type === "button") return it.disabled ? [] : [{ id: buttonId(it.id, it.value), label: withEmoji(it.label) }];
    return it.options.map(({ label, value }) => ({ id: buttonId(it.id, value), label: withEmoji(label) }));
  });
}

function fromCard({ title, subtitle, imageUrl, children }: CardElement, fallbackText = "Choose one:"): Content {
  const lines = children.map((child) => (child.type === "image" ? child.url : cardChildToFallbackText(child)));
  const text = withEmoji(
    [title && `**${title}**`, subtitle, imageUrl, ...lines].filter(Boolean).join("\n\n") || fallbackText,
  );
  const buttons = children.flatMap(buttonsOf);
  return buttons.length > 0 ? { type: "buttons", text, format: "markdown", buttons } : markdown(text);
}

/** A post without its files. A bare string is plain text there, as it is here. */
export function toContent(post: AdapterPostableMessage): Content {
  if (typeof post === "string") return { type: "text", text: withEmoji(post) };
  if (isCardElement(post)) return fromCard(post);
  if ("card" in post) return fromCard(post.card, post.fallbackText);
  return "raw" in post ? toContent(post.raw) : markdown("ast" in post ? stringifyMarkdown(post.ast) : post.markdown);
}

/** The messages that a post becomes: its files, and then its text. */
export async function toContents(sb: Switchboard, post: AdapterPostableMessage): Promise<Content[]> {
  const contents: Content[] = [];
  async function upload(data: Uint8Array | Blob | ArrayBuffer, filename: string | undefined) {
    contents.push({ type: "media", file_id: (await sb.files.upload(data, { filename })).id });
  }
  const { files = [], attachments = [] } =
    typeof post === "string" ? {} : (post as Partial<Extract<AdapterPostableMessage, { raw: string }>>);
  for (const { data, filename } of files) await upload(data, filename);
  for (const { data, fetchData, url, name } of attachments) {
    const bytes = data ?? (await fetchData?.());
    if (bytes) await upload(bytes, name);
    else if (url) contents.push({ type: "text", text: url });
  }
  const content = toContent(post);
  return contents.length > 0 && content.type === "text" && content.text.trim() === ""
    ? contents
    : [...contents, content];
}

export const isSamePost = (sent: Message["content"], post: ContentInput) =>
  typeof post === "object" && "text" in post && "text" in sent && sent.type === post.type && sent.text === post.text;
