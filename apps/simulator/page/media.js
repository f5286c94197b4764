import { element } from "./dom.js";

export const KIND_NAMES = {
  photo: "Photo",
  video: "Video",
  animation: "GIF",
  audio: "Music",
  voice: "Voice note",
  document: "Document",
  sticker: "Sticker",
  video_note: "Video note",
};

/** A picture or a player. A file that the browser cannot show becomes a download. */
export function renderFile(file) {
  const viewer = viewerFor(file);
  const frame = element("div", { className: "media" }, viewer ?? download(file));
  if (viewer && file.kind === "audio") frame.prepend(element("b", {}, file.filename ?? KIND_NAMES.audio));
  if (viewer && file.kind === "voice") frame.prepend(element("b", {}, KIND_NAMES.voice));
  frame.addEventListener("error", () => frame.replaceChildren(download(file)), { capture: true });
  return frame;
}

function viewerFor({ kind, mime_type, url: src }) {
  const name = KIND_NAMES[kind];
  if (kind === "document") return undefined;
  if (kind === "audio" || kind === "voice")
    return element("audio", { src, controls: true, preload: "metadata", ariaLabel: name });
  if (kind === "photo") return element("a", { href: src, target: "_blank" }, element("img", { src, alt: name }));
  if (mime_type.startsWith("image/")) return element("img", { src, alt: name });
  const loop = kind === "animation" || kind === "sticker";
  const autoplay = loop && !matchMedia("(prefers-reduced-motion)").matches;
  return element("video", {
    src,
    ariaLabel: name,
    preload: "metadata",
    controls: kind !== "sticker",
    loop,
    muted: loop,
    autoplay,
  });
}

function download({ kind, filename = KIND_NAMES[kind], size, url }) {
  return element(
    "a",
    { className: "card", href: url, download: filename },
    element("i", { ariaHidden: "true" }, "↓"),
    element("div", {}, element("b", {}, filename), element("small", {}, formatSize(size))),
  );
}

function formatSize(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1000).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}
