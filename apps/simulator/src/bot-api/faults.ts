import type { BotApiError } from "./errors.ts";

export type Fault = {
  botId: number;
  /** Only calls whose `chat_id` is this person. */
  userId?: number;
  /** In lower case. */
  method?: string;
  count: number;
} & ({ mode: "fail"; error: BotApiError } | { mode: "hang" | "lose_answer" });

/** The faults that are waiting for a call. They do not survive a restart. */
export class Faults {
  #waiting: Fault[] = [];

  add(fault: Fault): void {
    this.#waiting.push({ ...fault });
  }

  clear(): void {
    this.#waiting = [];
  }

  /** Uses up one count of the oldest fault that matches the call. */
  take(botId: number, method: string, chatId: number): Fault | undefined {
    const fault = this.#waiting.find(
      (each) => each.botId === botId && (each.method ?? method) === method && (each.userId ?? chatId) === chatId,
    );
    if (fault && --fault.count === 0) this.#waiting.splice(this.#waiting.indexOf(fault), 1);
    return fault;
  }
}
