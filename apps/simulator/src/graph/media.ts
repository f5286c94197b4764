import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { inspect } from "../files/inspect.ts";
import type { Multipart } from "../http/multipart.ts";
import type { ChatFile } from "../world/model.ts";
import { GraphError } from "./errors.ts";
import type { Graph } from "./graph.ts";
import { bareType, checkUpload } from "./media-rules.ts";
import { type BusinessNumber, DAY_MS, type Media, newObjectId } from "./model.ts";

const URL_LIFE_MS = 5 * 60_000;

export async function keepMedia(graph: Graph, number: BusinessNumber, file: ChatFile, days: number): Promise<Media> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(graph.world.store.path(file.id)), hash);
  const id = newObjectId();
  const expiresMs = graph.world.now() + days * DAY_MS;
  return graph.media.set(id, { id, numberId: number.id, file, sha256: hash.digest("hex"), expiresMs });
}

export function findMedia(graph: Graph, id: string): Media | undefined {
  const media = graph.media.get(id);
  return media && graph.world.now() < media.expiresMs ? media : undefined;
}

export function mediaUrl(graph: Graph, { id }: Media): string {
  return `${graph.origin()}/graph/attachments?mid=${id}&ext=${graph.world.now() + URL_LIFE_MS}`;
}

export function describeMedia(graph: Graph, media: Media) {
  const { id, sha256, file } = media;
  const url = mediaUrl(graph, media);
  return { messaging_product: "whatsapp", url, mime_type: file.mime_type, sha256, file_size: String(file.size), id };
}

export async function upload(graph: Graph, number: BusinessNumber, form: Multipart | undefined) {
  const field = (wanted: string) => form?.fields.find(([name]) => name === wanted)?.[1].toString();
  const given = form?.uploads.get("file");
  if (!given) throw new GraphError(100, "The parameter file is required.");
  if (field("messaging_product") !== "whatsapp")
    throw new GraphError(100, "The parameter messaging_product is required.");
  // The part's own type is what counts: a right `type` field does not save an application/octet-stream.
  const declared = given.declaredType ?? field("type") ?? "";
  const mime_type = bareType(declared);
  if (mime_type === "audio/ogg" && ![declared, field("type")].some((type) => type?.includes("codecs=opus"))) {
    throw new GraphError(131053, "Base audio/ogg is not supported: give its type as audio/ogg; codecs=opus.");
  }
  const path = graph.world.store.path(given.id);
  await checkUpload(path, mime_type, given.size);
  const { dimensions } = await inspect(path);
  const file: ChatFile = { id: given.id, kind: "document", mime_type, size: given.size, ...dimensions };
  graph.world.commit({ type: "file", file });
  return { id: (await keepMedia(graph, number, file, 30)).id };
}
