import {
  type Attachment,
  type Author,
  Message as ChatMessage,
  paragraph,
  parseMarkdown,
  root,
  text as textNode,
} from "chat";
import type { Switchboard } from "../client.ts";
import type { Contact, Conversation, Message } from "../generated/types.ts";
import { textOf } from "../turns/turn.ts";

export const NAME = "switchboard";

/** The kind is in the id because the Chat SDK asks `isDM` of the id alone. */
export interface Thread {
  kind: Conversation["kind"];
  conversation: string;
}

export const encodeThread = ({ kind, conversation }: Thread) => `${NAME}:${kind}:${conversation}`;

export function decodeThread(threadId: string): Thread {
  const [, kind, conversation] = /^switchboard:(direct|group):(conv_\w+)$/.exec(threadId) ?? [];
  if (!conversation) throw new TypeError("A Switchboard thread's id is like switchboard:direct:conv_….");
  return { kind: kind as Thread["kind"], conversation };
}

export function toAuthor({ id, display_name, address, is_bot }: Pick<Contact, "id"> & Partial<Contact>): Author {
  const userName = address?.username ?? address?.phone ?? address?.handle ?? id;
  return { userId: id, userName, fullName: display_name ?? userName, isBot: is_bot === true, isMe: false };
}

function attachmentsOf(sb: Switchboard, { content }: Message): Attachment[] {
  if (content.type !== "media" && content.type !== "voice") return [];
  const type = (["image", "video", "audio"] as const).find((it) => content.mime_type?.startsWith(it)) ?? "file";
  const fetchData = async () => Buffer.from(await (await sb.files.download(content.file_id)).arrayBuffer());
  return [{ type, name: content.filename, mimeType: content.mime_type, size: content.size_bytes, fetchData }];
}

/** All that a person wrote in a burst is one message, which has the id of the last. */
export function toChatMessage(
  sb: Switchboard,
  threadId: string,
  author: Author,
  burst: Message[],
): ChatMessage<Message> {
  const last = burst.at(-1) as Message;
  const text = burst.map(textOf).filter(Boolean).join("\n");
  const isMarkdown = "format" in last.content && last.content.format === "markdown";
  return new ChatMessage({
    id: last.id,
    threadId,
    text,
    formatted: isMarkdown ? parseMarkdown(text) : root([paragraph([textNode(text)])]),
    raw: last,
    author,
    isMention: burst.some(({ addressed }) => addressed) || undefined,
    metadata: { dateSent: new Date(last.created_at), edited: last.edited_at !== undefined },
    attachments: burst.flatMap((message) => attachmentsOf(sb, message)),
  });
}
