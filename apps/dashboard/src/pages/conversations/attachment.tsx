import type { Content } from "@switchboard/shared/contract/content";
import { useState } from "preact/hooks";
import { previewOf, sizeOf } from "./describe.ts";

type WithFile = Extract<Content, { type: "media" | "voice" }>;

/** `href` is the file's route under the session. */
export function Attachment({ content, href }: { content: WithFile; href: string }) {
  const [broken, setBroken] = useState(false);
  const kind = content.type === "voice" ? "audio" : (content.kind ?? content.mime_type?.split("/")[0]);
  const label = content.filename ?? previewOf(content);
  const onError = () => setBroken(true);

  if (!broken && (kind === "image" || kind === "sticker")) {
    return (
      <a href={href} download class={`chat-picture chat-picture-${kind}`}>
        <img src={href} alt={label} loading="lazy" onError={onError} />
      </a>
    );
  }
  if (!broken && (kind === "audio" || kind === "video")) {
    const Player = kind;
    return <Player src={href} controls preload="metadata" aria-label={label} onError={onError} />;
  }
  const facts = [content.mime_type, content.size_bytes !== undefined && sizeOf(content.size_bytes)];
  return (
    <a href={href} download class="chat-file">
      <strong>{content.filename ?? "Download the file"}</strong>
      <span>
        {[...facts, broken && "No preview: it has expired, or this browser cannot show it"].filter(Boolean).join(" · ")}
      </span>
    </a>
  );
}
