import { fileTypeFromFile } from "file-type";
import { imageSizeFromFile } from "image-size/fromFile";

const PICTURE_FORMATS = ["jpg", "png", "apng", "gif", "webp", "bmp"];

export interface Inspection {
  /** The usual extension of the format, such as "opus". */
  format?: string;
  mime_type?: string;
  /** Only for a picture that can be read. */
  dimensions?: { width: number; height: number };
}

/** What a file's bytes say about it. */
export async function inspect(path: string): Promise<Inspection> {
  const type = await fileTypeFromFile(path).catch(() => undefined);
  if (!type) return {};
  const size = PICTURE_FORMATS.includes(type.ext) ? await imageSizeFromFile(path).catch(() => undefined) : undefined;
  return {
    format: type.ext,
    mime_type: type.mime.split(";")[0],
    dimensions: size && { width: size.width, height: size.height },
  };
}
