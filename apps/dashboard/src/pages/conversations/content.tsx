import type { Content } from "@switchboard/shared/contract/content";
import { Attachment } from "./attachment.tsx";
import { inWords, previewOf } from "./describe.ts";

const Words = ({ text }: { text?: string }) =>
  text ? (
    <p class="chat-text" dir="auto">
      {text}
    </p>
  ) : null;

/** Markdown is shown as it was written, and no address in a message becomes a link. */
export function MessageContent({ content, fileUrl }: { content: Content; fileUrl(id: string): string }) {
  switch (content.type) {
    case "text":
      return <Words text={content.text} />;
    case "media":
    case "voice":
      return (
        <>
          <Attachment content={content} href={fileUrl(content.file_id)} />
          <Words text={content.caption} />
          {content.type === "voice" && <Words text={content.transcript && `“${content.transcript}”`} />}
          {content.type === "voice" && content.transcript_error && (
            <p class="chat-aside">No transcript: {inWords(content.transcript_error)}</p>
          )}
        </>
      );
    case "buttons":
      return (
        <>
          <Words text={content.text} />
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
          <p class="chat-aside">Template · {content.language}</p>
          <code>{content.name}</code>
          <Words
            text={Object.values(content.parameters ?? {})
              .flat()
              .join(" · ")}
          />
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
