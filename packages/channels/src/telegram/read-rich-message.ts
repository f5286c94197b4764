// Rich messages gain kinds of block with each release, so they are read by the fields that kinds share.

interface Node {
  type?: string;
  text?: unknown;
  url?: string;
  button?: unknown;
  alternative_text?: string;
  expression?: string;
  summary?: unknown;
  label?: string;
  has_checkbox?: boolean;
  is_checked?: boolean;
  blocks?: Node[];
  items?: Node[];
  buttons?: Node[];
  cells?: Node[][];
  location?: { latitude: number; longitude: number };
  caption?: unknown;
  credit?: unknown;
}

const FILE_BLOCKS = ["photo", "video", "animation", "audio", "document", "voice_note"];

const lines = (parts: (string | undefined)[]) => parts.filter(Boolean).join("\n");

export function flattenBlocks(blocks: readonly object[] = []): string {
  return lines((blocks as Node[]).map(flattenBlock));
}

function flattenBlock(block: Node): string {
  const { type = "", items = [], cells = [], buttons = [], location } = block;
  return lines([
    FILE_BLOCKS.includes(type) ? `[${type.replace("_", " ")}]` : undefined,
    location && `Location: ${location.latitude}, ${location.longitude}`,
    inline(block.summary),
    inline(block.text) || block.expression,
    flattenBlocks(block.blocks),
    ...items.map((item) => {
      const box = item.has_checkbox ? (item.is_checked ? "[x] " : "[ ] ") : "";
      return `${item.label || "-"} ${box}${flattenBlocks(item.blocks)}`;
    }),
    ...cells.map((row) => row.map(inline).join(" | ")),
    ...buttons.map(inline),
    inline(block.caption),
    inline(block.credit),
  ]);
}

function inline(value: unknown): string {
  if (Array.isArray(value)) return value.map(inline).join("");
  if (value === null || typeof value !== "object") return typeof value === "string" ? value : "";
  const node = value as Node;
  const text = inline(node.text ?? node.button ?? node.alternative_text ?? node.expression);
  return [text, node.url && node.url !== text ? `(${node.url})` : "", inline(node.credit)].filter(Boolean).join(" ");
}
