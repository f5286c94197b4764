import { MINUTE } from "@switchboard/shared/contract/limits";
import { ANY_BOT, type Inbound } from "../inbound.ts";
import type { Receipt } from "../news.ts";
import { isGroupGuid } from "./addresses.ts";
import { type Cursor, highest, WATCHED } from "./cursor.ts";
import { undelivered } from "./failures.ts";
import { isIncomplete, readEdit, readLateFiles, readRow, readUnsend } from "./inbound.ts";
import { chatOf, isUnsent, type Row } from "./rows.ts";

/** How long a row without its attachments holds up its chat, and how long it or a missing row is asked for. */
const HOLD_MS = 5000;
const OPEN_MS = 2 * MINUTE;
const MAX_GAPS = 200;

/** One poll's pass over rows: what they say, and what is left to watch. */
export class Reading {
  readonly inbound: Inbound[] = [];
  readonly receipts: Receipt[] = [];
  /** The groups that had news, and whether that was of their name or members. */
  readonly groups = new Map<string, boolean>();
  ignored = 0;
  readonly unreadable: Row[] = [];
  readonly #before: Cursor;
  readonly #now: number;
  readonly #open: Map<number, number>;
  readonly #recent: Map<number, number>;
  readonly #undelivered: Set<number>;
  readonly #unread: Set<number>;
  readonly #editable: Map<number, number>;
  readonly #spoken: Set<string>;
  readonly #heldChats = new Set<string>();
  #last: Cursor["last"];

  constructor(cursor: Cursor, now: number) {
    this.#before = cursor;
    this.#now = now;
    this.#last = cursor.last;
    this.#open = new Map(cursor.open);
    this.#recent = new Map(cursor.recent);
    this.#undelivered = new Set(cursor.undelivered);
    this.#unread = new Set(cursor.unread);
    this.#editable = new Map(cursor.editable);
    this.#spoken = new Set(cursor.spoken);
  }

  read(changed: Row[], added: Row[]): void {
    this.#last = highest(added) ?? this.#last;
    // A row that is not linked to its chat yet shows only as a gap in the ids.
    const first = Math.max(this.#before.last.id + 1, this.#last.id - added.length - MAX_GAPS);
    for (let id = first; id < this.#last.id; id++) this.#open.set(id, this.#now);
    for (const row of added) this.#open.set(row.originalROWID, this.#now);

    const rows = [...changed, ...added].sort(
      (a, b) => a.dateCreated - b.dateCreated || a.originalROWID - b.originalROWID,
    );
    for (const row of rows) {
      try {
        this.#take(row);
      } catch {
        this.unreadable.push(row);
      }
    }
  }

  get cursor(): Cursor {
    return {
      ...this.#before,
      last: this.#last,
      open: [...this.#open].filter(([, since]) => this.#now - since < OPEN_MS).slice(-5 * MAX_GAPS),
      recent: [...this.#recent].filter(([, since]) => this.#now - since < HOLD_MS).slice(-WATCHED.editable),
      undelivered: [...this.#undelivered].slice(-WATCHED.undelivered),
      unread: [...this.#unread].slice(-WATCHED.unread),
      editable: [...this.#editable].slice(-WATCHED.editable),
      spoken: this.#spoken.size > 0 ? [...this.#spoken].slice(-WATCHED.spoken) : undefined,
    };
  }

  #take(row: Row): void {
    const id = row.originalROWID;
    const since = this.#open.get(id);
    this.#open.delete(id);
    const chat = chatOf(row);
    if (chat && isGroupGuid(chat) && since !== undefined) {
      this.groups.set(chat, this.groups.get(chat) || Boolean(row.itemType));
      if (row.isFromMe) this.#spoken.add(row.guid);
    }
    if (!chat || (!row.isFromMe && row.dateCreated < this.#before.floor)) {
      if (since !== undefined) this.ignored++;
    } else if (row.isFromMe) this.#takeOurs(row);
    else if (since === undefined) this.#takeChange(row, chat);
    else this.#takeTheirs(row, chat, since);
  }

  #takeTheirs(row: Row, chat: string, since: number): void {
    const isAwaited = isIncomplete(row) && this.#now - since < HOLD_MS;
    if (isAwaited) this.#heldChats.add(chat);
    const inbound = readRow(row, chat);
    if (this.#heldChats.has(chat) || (inbound.length === 0 && isIncomplete(row))) {
      this.#open.set(row.originalROWID, since);
      return;
    }
    for (const it of inbound)
      if (it.kind === "message" && this.#spoken.has(it.replyTo ?? "")) it.addressees = [ANY_BOT];
    this.inbound.push(...inbound);
    if (inbound.length === 0) this.ignored++;
    else if (inbound[0]?.kind === "message" && !row.attachments?.length) this.#recent.set(row.originalROWID, this.#now);
    // Before macOS 13 there is no such field, and no column to ask about.
    if (inbound[0]?.kind === "message" && row.dateEdited !== undefined) {
      this.#editable.set(row.originalROWID, row.dateEdited ?? 0);
    }
  }

  #takeChange(row: Row, chat: string): void {
    if (row.attachments?.length && this.#recent.delete(row.originalROWID))
      this.inbound.push(...readLateFiles(row, chat));
    const editedAt = row.dateEdited ?? 0;
    if (isUnsent(row)) {
      if (this.#editable.delete(row.originalROWID)) this.inbound.push(readUnsend(row, chat));
    } else if (editedAt > (this.#editable.get(row.originalROWID) ?? Infinity)) {
      this.#editable.set(row.originalROWID, editedAt);
      this.inbound.push(...readEdit(row, chat));
    }
  }

  #takeOurs(row: Row): void {
    if (row.itemType || row.associatedMessageType) return;
    const { originalROWID: id, guid: channelMessageId } = row;
    if (row.error || row.dateRead) {
      this.#undelivered.delete(id);
      this.#unread.delete(id);
      if (row.dateRead) this.receipts.push({ channelMessageId, status: "read" });
      else this.receipts.push({ channelMessageId, status: "failed", refusal: undelivered(row.error ?? 0) });
    } else if (!row.isDelivered && !row.dateDelivered) this.#undelivered.add(id);
    else if (!this.#unread.has(id)) {
      this.#undelivered.delete(id);
      this.#unread.add(id);
      this.receipts.push({ channelMessageId, status: "delivered" });
    }
  }
}
