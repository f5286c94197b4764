import { MIB } from "@switchboard/shared/contract/limits";
import { imageSize } from "image-size";
import type { Spool } from "./spool.ts";

/** A JPEG's size follows its metadata, which can hold a thumbnail and a colour profile. */
const HEAD_BYTES = MIB;
const MEASURED = /^image\/(png|jpeg|gif|bmp|webp)$/;

/** A picture's size in pixels, from its header alone. Nulls for any other file, and for a damaged header. */
export async function readDimensions(spool: Spool, mimeType: string) {
  const unknown = { width: null, height: null };
  if (!MEASURED.test(mimeType)) return unknown;
  const head = await spool.read(0, Math.min(spool.size, HEAD_BYTES));
  try {
    // A copy, because the library reads past the end of a buffer that is part of a larger one.
    const { width, height } = imageSize(new Uint8Array(head));
    return [width, height].every((pixels) => pixels > 0 && pixels < 2 ** 31) ? { width, height } : unknown;
  } catch {
    return unknown;
  }
}
