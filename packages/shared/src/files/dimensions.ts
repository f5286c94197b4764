import type { Spool } from "./spool.ts";

type Size = [width: number, height: number];

const MAX_JPEG_SEGMENTS = 500;

const HEADERS: Record<string, (head: Buffer) => Size | undefined> = {
  "image/png": (head) =>
    head.toString("latin1", 12, 16) === "IHDR" ? [head.readInt32BE(16), head.readInt32BE(20)] : undefined,
  "image/gif": (head) => [head.readUInt16LE(6), head.readUInt16LE(8)],
  "image/bmp": (head) =>
    head.readUInt32LE(14) >= 40 ? [head.readInt32LE(18), Math.abs(head.readInt32LE(22))] : undefined,
  "image/webp": readWebp,
};

/** A picture's size in pixels, from its header alone. Nulls for any other file, and for a damaged header. */
export async function readDimensions(spool: Spool, mimeType: string) {
  let size: Size | undefined;
  try {
    size = mimeType === "image/jpeg" ? await readJpeg(spool) : HEADERS[mimeType]?.(await spool.read(0, 32));
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  if (!size?.every((pixels) => pixels > 0 && pixels < 2 ** 31)) return { width: null, height: null };
  return { width: size[0], height: size[1] };
}

function readWebp(head: Buffer): Size | undefined {
  switch (head.toString("latin1", 12, 16)) {
    case "VP8 ":
      return [head.readUInt16LE(26) & 0x3fff, head.readUInt16LE(28) & 0x3fff];
    case "VP8L":
      return [(head.readUInt32LE(21) & 0x3fff) + 1, ((head.readUInt32LE(21) >>> 14) & 0x3fff) + 1];
    case "VP8X":
      return [head.readUIntLE(24, 3) + 1, head.readUIntLE(27, 3) + 1];
    default:
      return undefined;
  }
}

/** Steps over whole segments to the frame's header, so that a thumbnail inside one is not taken for the picture. */
async function readJpeg(spool: Spool): Promise<Size | undefined> {
  for (let position = 2, segments = 0; segments < MAX_JPEG_SEGMENTS; segments++) {
    const segment = await spool.read(position, 9);
    if (segment.readUInt8(0) !== 0xff) return undefined;
    const marker = segment.readUInt8(1);
    const isFrame = marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker);
    if (isFrame) return [segment.readUInt16BE(7), segment.readUInt16BE(5)];
    position += marker === 0xff ? 1 : 2 + segment.readUInt16BE(2);
  }
  return undefined;
}
