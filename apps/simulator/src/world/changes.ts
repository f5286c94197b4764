import type {
  Activity,
  BotRecord,
  BotSettings,
  ChatFile,
  ChatMessage,
  PendingUpdate,
  Person,
  State,
  Tap,
} from "./model.ts";
import { emptyChat } from "./model.ts";

/** Everything that can happen to the state. The journal stores these, so a restart takes the same path as a request. */
export type Change =
  | { type: "bot"; bot: BotRecord }
  | { type: "settings"; botId: number; settings: Partial<BotSettings> }
  | { type: "person"; person: Person }
  | { type: "chat"; botId: number; userId: number; blocked: boolean }
  | { type: "message"; botId: number; userId: number; message: ChatMessage }
  | { type: "tap"; botId: number; userId: number; tap: Tap }
  | { type: "activity"; botId: number; userId: number; activity: Activity }
  | { type: "update"; botId: number; pending: PendingUpdate }
  | { type: "forget"; botId: number; belowUpdateId: number }
  /** A file of a line or a number, which no bot can reach. */
  | { type: "file"; file: ChatFile }
  /** Without `row`, deletes it. */
  | { type: "row"; table: string; key: string; row?: unknown };

export function applyChange(state: State, change: Change): void {
  if (change.type === "file") {
    state.files.set(change.file.id, { file: change.file });
    return;
  }
  if (change.type === "row") {
    const { rows, revision } = state.tables.get(change.table) ?? { rows: new Map(), revision: 0 };
    if (change.row === undefined) rows.delete(change.key);
    else rows.set(change.key, change.row);
    state.tables.set(change.table, { rows, revision: revision + 1 });
    return;
  }
  if (change.type === "bot") {
    state.bots.set(change.bot.id, { ...change.bot, chats: new Map() });
    return;
  }
  if (change.type === "person") {
    // In place, because chats hold on to their person.
    state.people.set(change.person.id, Object.assign(state.people.get(change.person.id) ?? {}, change.person));
    return;
  }
  const bot = existing(state.bots, change.botId);
  switch (change.type) {
    case "settings":
      Object.assign(bot, change.settings);
      break;
    case "chat": {
      const chat = bot.chats.get(change.userId) ?? emptyChat(existing(state.people, change.userId));
      bot.chats.set(change.userId, Object.assign(chat, { blocked: change.blocked }));
      break;
    }
    case "message": {
      const { botId, userId, message } = change;
      existing(bot.chats, userId).messages[message.id - 1] = message;
      if (message.file && !state.files.has(message.file.id)) {
        state.files.set(message.file.id, { botId, userId, file: message.file });
      }
      break;
    }
    case "tap":
      existing(bot.chats, change.userId).taps.set(change.tap.id, change.tap);
      state.taps.set(change.tap.id, change);
      break;
    case "activity":
      existing(bot.chats, change.userId).activity = change.activity;
      break;
    case "update": {
      const { update, createdAtMs } = change.pending;
      // Ids restart only after a quiet week, by when everything older has expired.
      if (update.update_id !== bot.nextUpdateId) bot.pending = [];
      bot.pending.push(change.pending);
      bot.nextUpdateId = update.update_id + 1;
      bot.lastUpdateAtMs = createdAtMs;
      break;
    }
    case "forget": {
      const firstKept = bot.pending.findIndex(({ update }) => update.update_id >= change.belowUpdateId);
      bot.pending.splice(0, firstKept === -1 ? bot.pending.length : firstKept);
      break;
    }
  }
  if ("userId" in change) existing(bot.chats, change.userId).revision++;
}

/** The fewest changes that rebuild this state. */
export function* snapshot(state: State): Generator<Change[]> {
  for (const { botId, file } of state.files.values()) if (botId === undefined) yield [{ type: "file", file }];
  for (const [table, { rows }] of state.tables) for (const [key, row] of rows) yield [{ type: "row", table, key, row }];
  for (const person of state.people.values()) yield [{ type: "person", person }];
  for (const { chats, ...bot } of state.bots.values()) {
    yield [{ type: "bot", bot }];
    for (const [userId, { blocked, messages, taps, activity }] of chats) {
      yield [{ type: "chat", botId: bot.id, userId, blocked }];
      for (const message of messages) yield [{ type: "message", botId: bot.id, userId, message }];
      for (const tap of taps.values()) yield [{ type: "tap", botId: bot.id, userId, tap }];
      if (activity.count > 0) yield [{ type: "activity", botId: bot.id, userId, activity }];
    }
  }
}

function existing<T>(map: Map<number, T>, id: number): T {
  const value = map.get(id);
  if (value === undefined) throw new Error(`A change refers to the unknown id ${id}.`);
  return value;
}
