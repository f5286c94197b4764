import type { SentContent } from "@switchboard/shared/contract/content";
import { errors } from "@switchboard/shared/contract/errors";
import type { Part, Plan } from "@switchboard/shared/contract/plan";
import type { FileFacts, PlanResources } from "../channel.ts";
import { fileOf } from "../files.ts";
import { noTemplates, Planning } from "../planning.ts";
import { applyEdits } from "../text/edits.ts";
import { spellOutLinks } from "../text/links.ts";
import { numberButtons } from "../text/numbered.ts";
import { isBlank, plainText, type RichText } from "../text/rich-text.ts";
import { splitText } from "../text/split.ts";
import { spellOutSpoilers } from "../text/spoilers.ts";
import { hasPrivateApi, LIMITS } from "./abilities.ts";
import { needsPrivateApi } from "./failures.ts";
import { tapbackFor } from "./tapbacks.ts";

type Of<Type> = Extract<SentContent, { type: Type }>;

/** Styles without which a text would say something else. */
const MARKS: Record<string, [string, string]> = { strikethrough: ["~", "~"], quote: ["“", "”"] };

export function planContent(content: SentContent, resources: PlanResources, auto: boolean): Plan {
  const planning = new Planning(resources, auto);
  const parts = partsOf(content, planning);
  if (resources.quotes && content.type !== "reaction" && !hasPrivateApi(resources.state)) {
    planning.convert("reply_to", "An inline reply needs the relay's Private API", "sent without the quotation");
  }
  return planning.finish(content, parts);
}

function partsOf(content: SentContent, planning: Planning): Part[] {
  switch (content.type) {
    case "text":
      return textParts(flatten(content.text, content.format, planning), "content.text", planning);
    case "media": {
      // Messages itself shows a comment on a picture as a bubble of its own, so nothing is lost.
      const file = upload(planning.resources.file(content.file_id));
      const caption = content.caption ? flatten(content.caption, content.format, planning) : plainText("");
      return isBlank(caption.text) ? [file] : [file, ...textParts(caption, "content.caption", planning)];
    }
    case "voice":
      return [planVoice(content, planning)];
    case "buttons": {
      planning.convert("content.type", "iMessage has no buttons", "sent as text with numbered choices", "text");
      const { lines, ...choices } = numberButtons(content.buttons);
      const { text, spans } = flatten(content.text, content.format, planning);
      const parts = textParts({ text: `${text}\n\n${lines}`, spans }, "content.text", planning);
      return parts.map((part, index) => (index === parts.length - 1 ? { ...part, ...choices } : part));
    }
    case "reaction":
      return planReaction(content, planning);
    case "template":
      throw noTemplates("iMessage");
  }
}

/** A text with no spans but its mentions. */
function flatten(source: string, format: Of<"text">["format"], planning: Planning): RichText {
  const rich = spellOutSpoilers(planning.read(source, format));
  if (rich.spans.length === 0) return rich;
  const spelled = withMarks(spellOutLinks(rich, ({ mention }) => Boolean(mention)));
  // Messages makes a link of a bare address by itself.
  if (spelled.text !== rich.text || rich.spans.some(({ type }) => type !== "link")) {
    planning.convert("content.format", "The iMessage relay cannot show formatting", "sent as plain text");
  }
  return spelled;
}

function withMarks({ text, spans }: RichText): RichText {
  const edits = spans.flatMap(({ type, start, end }) =>
    (MARKS[type] ?? []).map((mark, closes) => ({ start: closes ? end : start, end: closes ? end : start, text: mark })),
  );
  return applyEdits(
    { text, spans: spans.filter(({ type }) => type === "link") },
    edits.toSorted((a, b) => a.start - b.start),
  );
}

function textParts(text: RichText, param: string, planning: Planning): Part[] {
  const pieces = splitText(text, { maxLength: LIMITS.text_characters, unit: "codePoint" });
  const limit = `A message on a line holds at most ${LIMITS.text_characters} characters`;
  planning.checkSplit(pieces.length, param, "iMessage", limit);
  return pieces.map((piece) => ({ method: "text", fields: { message: piece.text, parts: runsOf(piece) } }));
}

/** A text with mentions, as the runs of one bubble. Without the Private API it goes as plain `message`. */
function runsOf({ text, spans }: RichText) {
  if (spans.length === 0) return undefined;
  const runs = spans.flatMap((span, index) => [
    { text: text.slice(spans[index - 1]?.end ?? 0, span.start) },
    { text: text.slice(span.start, span.end), mention: span.type === "link" ? span.mention : undefined },
  ]);
  return [...runs, { text: text.slice(spans.at(-1)?.end) }]
    .filter((run) => run.text)
    .map((run) => ({ partIndex: 0, ...run }));
}

function planVoice(content: Of<"voice">, planning: Planning): Part {
  const file = planning.resources.file(content.file_id);
  const isMp3 = file.mime_type === "audio/mpeg";
  if (isMp3 && hasPrivateApi(planning.resources.state)) {
    return { ...upload({ ...file, filename: "voice.mp3" }), fields: { isAudioMessage: "true" } };
  }
  const problem = isMp3 ? "A voice message needs the relay's Private API" : "An iMessage voice message must be MP3";
  planning.convert(isMp3 ? "content.type" : "content.file_id", problem, "sent as a file", "media");
  return upload(file);
}

function planReaction({ message, emoji }: Of<"reaction">, planning: Planning): Part[] {
  const to = planning.resources.channelMessageId(message);
  const full = hasPrivateApi(planning.resources.state);
  if (emoji.trim() === "") {
    if (!full) throw needsPrivateApi("content.emoji", "Removing a tapback");
    return [{ method: "react", fields: { to } }];
  }
  const reaction = tapbackFor(emoji);
  if (full && reaction) return [{ method: "react", fields: { to, reaction } }];
  if (full) planning.convert("content.emoji", "This emoji is not among the six tapbacks", "sent as a reply", "text");
  else planning.convert("content.type", "A tapback needs the relay's Private API", "sent as text", "text");
  return textParts(plainText(emoji), "content.emoji", planning).map((part) => ({
    ...part,
    fields: { ...part.fields, to },
  }));
}

function upload(file: FileFacts): Part {
  if (file.size_bytes > LIMITS.file_bytes) {
    throw errors.unsupportedContent("content.file_id", "A line takes files of up to 100 MB.", "Send a link to it.");
  }
  // The name becomes a path on the Mac, and Messages goes by its extension.
  const bare = (file.filename ?? "").replace(/[^\p{L}\p{M}\p{N} ._()+,-]/gu, "_").replace(/^[. ]+/, "") || "file";
  return { method: "attachment", fields: {}, file: fileOf({ ...file, filename: bare }, "attachment") };
}
