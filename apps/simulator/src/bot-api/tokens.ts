import { BotApiError, unauthorized } from "../http/bot-api-errors.ts";
import type { Bot } from "../world/model.ts";
import type { World } from "../world/world.ts";
import type { FloodLimits } from "./flood-limits.ts";

const MAX_TOKEN_LENGTH = 80;
const BOT_ID_LIMIT = 2 ** 54;

export function authenticate(world: World, token: string, floodLimits?: FloodLimits): Bot {
  if (!/^\d+:./.test(token)) throw new BotApiError(404, "Not Found");
  const id = Number.parseInt(token, 10);
  if (token.startsWith("0") || token.length > MAX_TOKEN_LENGTH || id >= BOT_ID_LIMIT) {
    throw new BotApiError(401, "Unauthorized: invalid token specified");
  }
  const bot = world.bots.get(id);
  floodLimits?.admitToken(token, bot?.token === token);
  if (bot?.token !== token) throw unauthorized();
  return bot;
}
