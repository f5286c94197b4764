import { MINUTE } from "@switchboard/shared/contract/limits";

/** Remembers the answers to questions such as a user's name for a while. A failure is not remembered. */
export function remembering<T>(ask: (id: string) => Promise<T>) {
  const answers = new Map<string, { value: T; at: number }>();
  async function get(id: string): Promise<T> {
    const known = answers.get(id);
    if (known && Date.now() - known.at < 10 * MINUTE) return known.value;
    return set(id, await ask(id));
  }
  function set(id: string, value: T): T {
    answers.delete(id);
    if (answers.size >= 10_000) answers.delete(answers.keys().next().value ?? "");
    answers.set(id, { value, at: Date.now() });
    return value;
  }
  return { get, set, forget: (id: string) => answers.delete(id) };
}
