import * as v from "valibot";
import { badRequest, notSimulated } from "../http/bot-api-errors.ts";
import { checkLink } from "../text/link.ts";
import type { Button } from "../world/model.ts";

const MAX_PER_ROW = 12;
const MAX_BUTTONS = 300;
const MAX_DATA_BYTES = 64;
const MAX_MARKUP_BYTES = 10_240;
/** A button's type and lengths on the wire. */
const BUTTON_HEADER_BYTES = 12;

const markupSchema = v.object({ inline_keyboard: v.optional(v.array(v.array(v.unknown()))) });
const buttonSchema = v.looseObject({
  text: v.string(),
  callback_data: v.optional(v.string()),
  url: v.optional(v.string()),
});

/** The rows of a `reply_markup`, or undefined if it has no buttons. */
export function readKeyboard(given: unknown): Button[][] | undefined {
  if (given === undefined) return undefined;
  const markup = v.safeParse(markupSchema, given);
  if (!markup.success) throw badRequest("can't parse reply keyboard markup JSON object");
  const { inline_keyboard = [] } = markup.output;
  if (["keyboard", "remove_keyboard", "force_reply"].some((name) => name in (given as object))) {
    throw notSimulated("reply_markup without inline_keyboard");
  }
  const rows = cutOff(inline_keyboard.map((row) => row.map(readButton)));
  const bytes = rows.flat().reduce((sum, button) => sum + wireBytes(button), 0);
  if (bytes > MAX_MARKUP_BYTES) throw badRequest("reply markup is too long");
  return rows.length > 0 ? rows : undefined;
}

function readButton(given: unknown): Button {
  const refuse = (reason: string) => badRequest(`can't parse inline keyboard button: ${reason}`);
  const button = v.safeParse(buttonSchema, given);
  if (!button.success) throw refuse(`Field "${v.getDotPath(button.issues[0]) ?? "text"}" must be of type String`);
  const { text: label, callback_data: data, url, ...others } = button.output;
  if (!label.isWellFormed() || data?.isWellFormed() === false) throw badRequest("strings must be encoded in UTF-8");
  if (label === "") throw badRequest("BUTTON_TEXT_INVALID");
  if (url) return { label, url: checkLink(url, "inline keyboard button") };
  if (data === undefined) {
    const [other] = Object.keys(others);
    throw other ? notSimulated(`buttons with ${other}`) : refuse("Text buttons are unallowed in the inline keyboard");
  }
  if (data === "" || Buffer.byteLength(data) > MAX_DATA_BYTES) throw badRequest("BUTTON_DATA_INVALID");
  return { label, data };
}

/** Telegram drops the buttons that do not fit, and says nothing. */
function cutOff(rows: Button[][]): Button[][] {
  let room = MAX_BUTTONS;
  return rows.flatMap((row) => {
    const kept = row.slice(0, Math.min(MAX_PER_ROW, room));
    room -= kept.length;
    return kept.length > 0 ? [kept] : [];
  });
}

function wireBytes({ label, data = "", url = "" }: Button): number {
  return BUTTON_HEADER_BYTES + Buffer.byteLength(label + data + url);
}
