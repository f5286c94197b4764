import { inspect } from "../files/inspect.ts";
import type { FileKind } from "../files/samples.ts";
import type { ChatFile } from "../world/model.ts";
import type { World } from "../world/world.ts";

/** A bot's file, as people get it. */
export async function postedFile(
  world: World,
  stored: { id: string; size: number },
  filename: string,
): Promise<ChatFile> {
  const { mime_type = "application/octet-stream", dimensions } = await inspect(world.store.path(stored.id));
  const kinds: Record<string, FileKind> = { image: "photo", video: "video", audio: "audio" };
  return {
    id: stored.id,
    size: stored.size,
    kind: kinds[mime_type.split("/")[0] ?? ""] ?? "document",
    mime_type,
    filename,
    ...dimensions,
  };
}
