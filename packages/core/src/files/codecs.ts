import type { Spool } from "./spool.ts";

const MAX_BOXES = 100;
const MAX_INDEX_BYTES = 8 * 1024 * 1024;

interface Codecs {
  /** "opus", or the formats of an MPEG-4 file's picture and sound, as in "avc1,mp4a". */
  codec: string | null;
  audio_channels: number | null;
}

/** What a channel must know of a recording before it takes it. Nulls for any other file, and for a damaged header. */
export async function readCodecs(spool: Spool, mimeType: string): Promise<Codecs> {
  if (/^video\/(mp4|3gpp)$/.test(mimeType)) return { codec: await readTracks(spool), audio_channels: null };
  const head = mimeType === "audio/ogg" ? await spool.read(0, 80) : undefined;
  const at = head?.indexOf("OpusHead") ?? -1;
  return { codec: at < 0 ? null : "opus", audio_channels: (at >= 0 && head?.[at + 9]) || null };
}

/** An MPEG-4 file is a row of boxes. In `moov`, each track gives its kind (`hdlr`) and then its format (`stsd`). */
async function readTracks(spool: Spool): Promise<string | null> {
  for (let position = 0, boxes = 0; boxes < MAX_BOXES; boxes++) {
    const header = await spool.read(position, 16);
    if (header.length < 16) return null;
    const size = header.readUInt32BE(0) === 1 ? Number(header.readBigUInt64BE(8)) : header.readUInt32BE(0);
    if (header.toString("latin1", 4, 8) === "moov") {
      const index = (await spool.read(position, Math.min(size || MAX_INDEX_BYTES, MAX_INDEX_BYTES))).toString("latin1");
      const tracks = index.matchAll(/hdlr.{8}(?:vide|soun).{1,600}?stsd.{12}([\w-]{4})/gs);
      return [...new Set(Array.from(tracks, ([, format]) => format))].slice(0, 8).join() || null;
    }
    position += size;
    if (size < 8 || position >= spool.size) return null;
  }
  return null;
}
