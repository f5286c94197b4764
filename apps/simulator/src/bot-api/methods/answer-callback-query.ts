import { badRequest } from "../../http/bot-api-errors.ts";
import { countCodePoints } from "../../text/format.ts";
import { TAP_RETENTION_MS } from "../../world/updates.ts";
import type { Call } from "../call.ts";

const MAX_TEXT_CODE_POINTS = 200;

/** Telegram publishes no deadline, so a query can be answered for as long as its update is kept. */
export function answerCallbackQuery({ world, bot, params }: Call): true {
  const known = world.taps.get(params.string("callback_query_id"));
  if (known?.botId !== bot.id || known.tap.answer || world.now() - known.tap.atMs > TAP_RETENTION_MS) {
    throw badRequest("query is too old and response timeout expired or query ID is invalid");
  }
  const text = params.string("text");
  if (countCodePoints(text) > MAX_TEXT_CODE_POINTS) throw badRequest("MESSAGE_TOO_LONG");
  const tap = { ...known.tap, answer: { text: text || undefined } };
  world.commit({ type: "tap", botId: bot.id, userId: known.userId, tap });
  return true;
}
