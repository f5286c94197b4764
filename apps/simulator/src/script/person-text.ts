import { BotApiError } from "../http/bot-api-errors.ts";
import { RequestError } from "../http/request-error.ts";
import { findMentions } from "../text/entities.ts";
import { countCodePoints, formatText, isBlank, MAX_MESSAGE_CODE_POINTS } from "../text/format.ts";
import { repairNesting } from "../text/nesting.ts";
import type { FormattedText } from "../world/model.ts";

export function typedText(raw: string, entities?: unknown[]): FormattedText {
  const content = typed("text", raw, entities);
  if (isBlank(content.text)) throw new RequestError(400, '"text" must not be blank.');
  return content;
}

/** With Telegram Premium a person's caption can be as long as a text, so a bot must expect that. */
export function typedCaption(raw = "", entities?: unknown[]): Partial<FormattedText> {
  const content = typed("caption", raw, entities);
  return isBlank(content.text) ? {} : content;
}

function typed(field: string, raw: string, givenEntities?: unknown[]): FormattedText {
  if (countCodePoints(raw.trim()) > MAX_MESSAGE_CODE_POINTS) {
    throw new RequestError(400, `"${field}" must be at most ${MAX_MESSAGE_CODE_POINTS} characters, as on Telegram.`);
  }
  try {
    return withMentions(withCommand(formatText(raw, givenEntities, "", "person")));
  } catch (error) {
    if (!(error instanceof BotApiError)) throw error;
    throw new RequestError(400, `Telegram would refuse this "${field}" with its "entities": ${error.message}.`);
  }
}

function withMentions({ text, entities = [] }: FormattedText): FormattedText {
  const all = [
    ...entities,
    ...findMentions({ text, entities }).filter(
      (it) => !entities.some(({ type, offset }) => type === "mention" && offset === it.offset),
    ),
  ];
  return all.length > 0 ? { text, entities: repairNesting(all) } : { text };
}

function withCommand(content: FormattedText): FormattedText {
  const { text, entities = [] } = content;
  const command = /^\/\w{1,64}(@\w{3,32})?(?![\p{L}\p{N}_/])/u.exec(text)?.[0];
  if (!command) return content;
  return { text, entities: repairNesting([...entities, { type: "bot_command", offset: 0, length: command.length }]) };
}
