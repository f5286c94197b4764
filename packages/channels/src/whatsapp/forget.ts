import { listOf } from "../untrusted.ts";
import { phoneOf } from "./people.ts";

/** The lists of a change that are about people, and the fields by which their items say whom. */
const LISTS = ["contacts", "messages", "statuses", "calls", "message_echoes", "user_preferences"];
const NAMING = ["wa_id", "user_id", "from", "from_user_id", "to", "to_user_id", "recipient_id", "recipient_user_id"];

type Item = Record<string, unknown> | null;

function namesIn(item: Item): unknown[] {
  const notice = item?.system as Item | undefined;
  return [...NAMING.flatMap((field) => [item?.[field], notice?.[field]]), notice?.previous_user_id];
}

/** One change can hold several people's messages, and the others' must stay. */
export function forgetInChange(payload: string, addresses: string[]): string | undefined {
  const change: { value: Record<string, Item[] | undefined> } = JSON.parse(payload);
  const isTheirs = (item: Item) =>
    namesIn(item).some((name) => typeof name === "string" && addresses.includes(phoneOf(name) ?? name));
  const lists = LISTS.filter((list) => listOf(change.value[list]).some(isTheirs));
  if (lists.length === 0) return payload;
  for (const list of lists) change.value[list] = listOf(change.value[list]).filter((item) => !isTheirs(item));
  return LISTS.some((list) => listOf(change.value[list]).length > 0) ? JSON.stringify(change) : undefined;
}
