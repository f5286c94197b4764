import type { File } from "@grammyjs/types";
import { THUMBNAIL } from "../../files/samples.ts";
import { badRequest } from "../../http/bot-api-errors.ts";
import { fileIdentity, THUMBNAIL_SUFFIX } from "../../world/file-shapes.ts";
import type { Bot } from "../../world/model.ts";
import type { World } from "../../world/world.ts";
import type { Call } from "../call.ts";

const MAX_DOWNLOAD_BYTES = 20 * 2 ** 20;
const PATH_LIFETIME_SECONDS = 3600;

export function getFile({ world, bot, params }: Call): File {
  const id = params.string("file_id");
  if (id === "") throw badRequest("file_id not specified");
  const found = findFile(world, bot, id);
  if (!found) throw badRequest("wrong file_id or the file is temporarily unavailable");
  if (found.size > MAX_DOWNLOAD_BYTES) throw badRequest("file is too big");
  // The path carries its own date, so that it outlives a restart with nothing stored.
  return { ...fileIdentity(id, found.size), file_path: `${found.file.kind}s/${world.unixTime()}_${id}` };
}

/** What a `file_path` leads to, while it is valid. */
export function fileAtPath(world: World, bot: Bot, path: string) {
  const [, issued, id = ""] = /^\w+\/(\d+)_(.+)$/.exec(path) ?? [];
  const found = findFile(world, bot, id);
  const isValid = world.unixTime() - Number(issued) <= PATH_LIFETIME_SECONDS;
  return found && isValid && found.size <= MAX_DOWNLOAD_BYTES ? found : undefined;
}

function findFile(world: World, bot: Bot, id: string) {
  const thumbnail = id.endsWith(THUMBNAIL_SUFFIX) ? THUMBNAIL : undefined;
  const known = world.files.get(thumbnail ? id.slice(0, -THUMBNAIL_SUFFIX.length) : id);
  return known?.botId === bot.id ? { ...known, thumbnail, size: thumbnail?.length ?? known.file.size } : undefined;
}
