import type { ChatMessage } from "@switchboard/shared/contract/admin";
import { Attachment } from "./attachment.tsx";
import { inWords, previewOf } from "./describe.ts";
import { Markdown } from "./markdown.tsx";

function Words({ text, format }: { text?: string; format?: string }) {
  if (!text) return null;
  return format === "markdown" ? (
    <Markdown text={text} />
  ) : (
    <p class="chat-text" dir="auto">
      {text}
    </p>
  );
}

/** An address in plain text, which is all that people write, does not become a link. */
export function MessageContent({ message: { content, template_text } }: { message: ChatMessage }) {
  switch (content.type) {
    case "text":
      return <Words {...content} />;
    case "media":
    case "voice":
      return (
        <>
          <Attachment content={content} />
          <Words text={content.caption} format={content.type === "media" ? content.format : undefined} />
          {content.type === "voice" && <Words text={content.transcript && `“${content.transcript}”`} />}
          {content.type === "voice" && content.transcript_error && (
            <p class="chat-aside">No transcript: {inWords(content.transcript_error)}</p>
          )}
        </>
      );
    case "buttons":
      return (
        <>
          <Words {...content} />
          <ul class="chat-buttons" aria-label="Buttons">
            {content.buttons.map(({ id, url, label }, index) => (
              <li key={index} title={id ?? url}>
                {label}
                {url && " ↗"}
              </li>
            ))}
          </ul>
        </>
      );
    case "template":
      return (
        <>
          <p class="chat-aside">
            Template {content.name} · {content.language}
          </p>
          <Words text={template_text} />
        </>
      );
    case "file_blocked":
      return (
        <>
          <p class="chat-file">
            <strong>{previewOf(content)}</strong>
            <span>Reason: {inWords(content.reason)}</span>
          </p>
          <Words text={content.caption} />
        </>
      );
    case "reaction":
    case "button_reply":
      return <Words text={previewOf(content)} />;
  }
}
