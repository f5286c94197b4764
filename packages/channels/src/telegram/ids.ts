// Taps and edits have no message id of their own. Theirs begins with that of the message they concern,
// so that a reply or a reaction to one lands there.

export function wholeNumber(value: number): string {
  if (!Number.isSafeInteger(value)) throw new TypeError("An id is not a whole number");
  return String(value);
}

export const editId = (message: number, update: number) => `${wholeNumber(message)}:edit:${wholeNumber(update)}`;
export const tapId = (message: number, query: string) => `${wholeNumber(message)}:tap:${query}`;

export const messageIdOf = (channelMessageId: string) => Number.parseInt(channelMessageId, 10);
export const queryIdOf = (channelMessageId: string) => channelMessageId.replace(/^\d+:tap:/, "");
