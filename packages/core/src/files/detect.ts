import type { Spool } from "./spool.ts";
import { decodeText, SCRIPT_NAME, typeOfText } from "./text-type.ts";

const HEAD_BYTES = 16 * 1024;

/** The names that clients and channels expect, where file-type has others. */
const USUAL_NAMES: Record<string, string> = {
  "application/ogg": "audio/ogg",
  "audio/x-m4a": "audio/mp4",
  "image/apng": "image/png",
  "video/matroska": "video/x-matroska",
  "video/vnd.avi": "video/x-msvideo",
  "video/x-m4v": "video/mp4",
};

const TEXT_FORMATS = /^(application\/(pdf|rtf)|text\/(calendar|vcard|vtt))$/;

const DOCUMENTS = [
  TEXT_FORMATS,
  /^text\/(plain|csv)$/,
  /^application\/(msword|x-cfb|epub\+zip|x-mobipocket-ebook|vnd\.visio)$/,
  /^application\/vnd\.(ms-(word|excel|powerpoint)|openxmlformats-officedocument|oasis\.opendocument)\b/,
  /^application\/(zip|gzip|zstd|x-(tar|bzip2|xz|lzip|lz4|7z-compressed|rar-compressed))$/,
];

const NATIVE_PROGRAM = /^application\/(x-(msdownload|msi|elf|mach-binary)|vnd\.android\.package-archive)$/;

/** A browser would run the scripts in it. */
export const isPage = (mimeType: string) => mimeType === "text/html" || mimeType === "image/svg+xml";

export interface FileType {
  mimeType: string | undefined;
  /** Documents are scanned and media are not. An app may upload only known kinds, and a person anything but a program. */
  family: "media" | "document" | "refused";
}

export async function detectType(spool: Spool, filename: string | null, from: "app" | "person"): Promise<FileType> {
  // Source code that a person shows to an agent is text, whatever its name would do on a desktop.
  const mimeType = await readMimeType(spool, from === "person" && SCRIPT_NAME.test(filename ?? "") ? ".txt" : filename);
  if (mimeType && /^(image|audio|video)\//.test(mimeType) && !isPage(mimeType)) return { mimeType, family: "media" };
  if (from === "person" && !NATIVE_PROGRAM.test(mimeType ?? "")) {
    return { mimeType: mimeType ?? "application/octet-stream", family: "document" };
  }
  return { mimeType, family: DOCUMENTS.some((pattern) => pattern.test(mimeType ?? "")) ? "document" : "refused" };
}

async function readMimeType(spool: Spool, filename: string | null): Promise<string | undefined> {
  const head = await spool.read(0, HEAD_BYTES);
  const signed = await readSignature(spool, head);
  if (signed && TEXT_FORMATS.test(signed)) return signed;
  // Text goes before other signatures, some of which are two letters: a list that starts with BMW is no bitmap.
  const text = decodeText(head);
  if (text !== undefined) return typeOfText(text, filename);
  return signed === "application/x-cfb" ? readCompoundType(spool, head) : signed;
}

async function readSignature(spool: Spool, head: Buffer): Promise<string | undefined> {
  const { fileTypeFromStream } = await import("file-type");
  const stream = spool.stream().on("error", () => {});
  try {
    const found = (await fileTypeFromStream(stream))?.mime.replace(/;.*/, "").toLowerCase();
    return found && (USUAL_NAMES[found] ?? found);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall) throw error;
    // A damaged file, or an archive too intricate to look into.
    return head.toString("latin1", 0, 4) === "PK\x03\x04" ? "application/zip" : undefined;
  } finally {
    stream.destroy();
  }
}

const COMPOUND_STREAMS = {
  WordDocument: "application/msword",
  Workbook: "application/vnd.ms-excel",
  "PowerPoint Document": "application/vnd.ms-powerpoint",
};

/** Old Office files and Windows installers share one container, and differ in its directory. */
async function readCompoundType(spool: Spool, head: Buffer): Promise<string | undefined> {
  const sectorShift = head.length >= 512 ? head.readUInt16LE(30) : 0;
  if (sectorShift !== 9 && sectorShift !== 12) return undefined;
  const directory = await spool.read((head.readUInt32LE(48) + 1) * 2 ** sectorShift, 4096);
  if (directory.length < 128) return undefined;
  // The root's class id: 000C108x for installers, their patches and transforms.
  if (directory.readUInt32LE(80) >>> 4 === 0x000c108) return "application/x-msi";
  const known = Object.entries(COMPOUND_STREAMS).find(([name]) => directory.includes(name, 0, "utf16le"));
  return known?.[1] ?? "application/x-cfb";
}
