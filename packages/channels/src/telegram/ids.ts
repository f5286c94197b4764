// Taps and edits have no message id of their own. Theirs begins with that of the message they concern,
// so that a reply or a reaction to one lands there.

export function wholeNumber(value: number): string {
  if (!Number.isSafeInteger(value)) throw new TypeError("An id is not a whole number");
  return String(value);
}

export const isGroupId = (chat: string | number) => Number(chat) < 0;

/** A group that becomes a supergroup numbers its messages anew, so there the id names its chat too. */
export const messageId = (message: number, chat: number) =>
  isGroupId(chat) ? `${wholeNumber(message)}@${wholeNumber(chat)}` : wholeNumber(message);

export const editId = (message: string, update: number) => `${message}:edit:${wholeNumber(update)}`;
export const tapId = (message: string, query: string) => `${message}:tap:${query}`;
export const queryIdOf = (channelMessageId: string) => channelMessageId.replace(/^[^:]+:tap:/, "");

/** How a call names the message. */
export function targetOf(channelMessageId: string): { message_id: number; chat_id?: number } {
  const chat = /^\d+@(-\d+)/.exec(channelMessageId)?.[1];
  return { message_id: Number.parseInt(channelMessageId, 10), ...(chat && { chat_id: Number(chat) }) };
}
