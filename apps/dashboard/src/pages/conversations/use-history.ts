import type { Message } from "@switchboard/shared/contract/resources";
import type { Page } from "../../lib/api.ts";
import { useApp } from "../../lib/context.ts";
import { useAction, useEvents, useQuery } from "../../lib/hooks.ts";
import { mergeMessages } from "./merge.ts";
import { useRefresh } from "./use-refresh.ts";

const PAGE_SIZE = 50;

/** The end of a conversation, oldest first and without gaps, kept current. */
export function useHistory(conversation: string) {
  const { v1 } = useApp();
  async function read(after?: string): Promise<Page<Message>> {
    const page = await v1.get<Page<Message>>(`/conversations/${conversation}/messages`, { after, limit: PAGE_SIZE });
    return { ...page, data: page.data.reverse() };
  }
  const query = useQuery(() => read(), [conversation]);
  const messages = query.data?.data ?? [];

  function add(copies: Message[]) {
    query.set((held) => {
      const from = (held.has_more && held.data[0]?.id) || "";
      return {
        ...held,
        data: mergeMessages(
          held.data,
          copies.filter(({ id }) => id >= from),
        ),
      };
    });
  }

  const refresh = useRefresh(async () => {
    if (!query.data) return query.reload();
    const end = await read();
    const leavesGap = end.has_more && !messages.some(({ id }) => id === end.data[0]?.id);
    if (leavesGap) query.set(() => end);
    else add(end.data);
  });

  useEvents((events) => {
    const ours = events.filter((event) => event.conversation?.id === conversation);
    if (ours.length === 0) return;
    add(ours.flatMap(({ data }) => ("message" in data && typeof data.message === "object" ? [data.message] : [])));
    refresh();
  });

  const older = useAction(async () => {
    const from = messages[0]?.id;
    const page = await read(from);
    query.set((held) => (held.data[0]?.id === from ? { ...page, data: mergeMessages(held.data, page.data) } : held));
  });

  return { query, messages, older, add };
}
export type History = ReturnType<typeof useHistory>;
