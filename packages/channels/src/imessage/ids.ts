// One row may be several messages of ours: one for each attachment (see `withFiles`), and one for each edit.

export const editId = (guid: string, editedAt: number) => `${guid}@${editedAt}`;

/** How the relay names a message that is quoted or reacted to. */
export function selected(channelMessageId: string): { selectedMessageGuid: string; partIndex: number } {
  const [, guid = channelMessageId, index = 0] = /^(.*?)(?:#(\d+)|@\d+)?$/.exec(channelMessageId) ?? [];
  return { selectedMessageGuid: guid, partIndex: Number(index) };
}

/** The guid in a tapback's `p:0/<guid>` or `bp:<guid>`. */
export const targetOf = (associatedGuid: string) => associatedGuid.replace(/^(p:\d+\/|bp:)/, "");
