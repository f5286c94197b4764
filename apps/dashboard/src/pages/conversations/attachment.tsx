import type { Content } from "@switchboard/shared/contract/content";
import { useState } from "preact/hooks";
import { useApp } from "../../lib/context.ts";
import { useOnce } from "../../lib/queries.ts";
import { previewOf, sizeOf } from "./describe.ts";

type WithFile = Extract<Content, { type: "media" | "voice" }>;

/** A message that was sent names only its file's id, so the rest is read from the download's headers. */
async function describeFile(href: string): Promise<Pick<WithFile, "mime_type" | "size_bytes" | "filename">> {
  const { ok, headers, body } = await fetch(href);
  await body?.cancel();
  if (!ok) return {};
  const name = headers.get("content-disposition")?.match(/filename\*=UTF-8''(.+)/)?.[1];
  return {
    mime_type: headers.get("content-type") ?? undefined,
    size_bytes: Number(headers.get("content-length")) || undefined,
    filename: name && decodeURIComponent(name),
  };
}

export function Attachment({ content }: { content: WithFile }) {
  const href = useApp().v1.url(`/files/${content.file_id}`);
  const about = useOnce(href, async () => (content.mime_type ? {} : describeFile(href)));
  if (about.loading && !content.mime_type) return <p class="chat-aside">Loading the file…</p>;
  return <Preview content={{ ...about.data, ...content }} href={href} />;
}

function Preview({ content, href }: { content: WithFile; href: string }) {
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
    // Not preloaded: each player would hold one of the six connections, and its link lasts only minutes.
    const Player = kind;
    return <Player src={href} controls preload="none" aria-label={label} onError={onError} />;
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
