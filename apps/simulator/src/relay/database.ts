import { randomUUID } from "node:crypto";
import { findByVendorId, PhoneChat, type PhoneMessage } from "../phones/chat.ts";
import { Table } from "../phones/table.ts";
import type { World } from "../world/world.ts";
import { iMessageError } from "./errors.ts";
import { GROUP, GROUP_IDENTIFIER, type Line, type MacChat, type Row, type Webhook } from "./model.ts";

const FIRST_MACOS_WITH_ANY = 26;

export const newGuid = () => randomUUID().toUpperCase();

/** What the Mac behind one line keeps on disk. */
export class Database {
  readonly world: World;
  readonly lines: Table<Line>;
  readonly rows: Table<Row>;
  readonly chats: Table<MacChat>;
  readonly webhooks: Table<Webhook>;
  /** Who is in the group, by address. */
  readonly members: Table<string>;
  readonly #id: string;

  constructor(world: World, lines: Table<Line>, id: string) {
    this.world = world;
    this.lines = lines;
    this.#id = id;
    this.rows = new Table(world, `${id}/rows`);
    this.members = new Table(world, `${id}/members`);
    this.chats = new Table(world, `${id}/chats`);
    this.webhooks = new Table(world, `${id}/webhooks`);
  }

  get line(): Line {
    return this.lines.get(this.#id) as Line;
  }

  get hasPrivateApi(): boolean {
    return this.line.private_api && this.line.helper_connected;
  }

  /** From macOS 26 a chat's guid names no service. */
  get hasAnyGuids(): boolean {
    return this.line.macos >= FIRST_MACOS_WITH_ANY;
  }

  requirePrivateApi(): void {
    if (!this.line.private_api) throw iMessageError("iMessage Private API is not enabled!");
    if (!this.line.helper_connected) throw iMessageError("iMessage Private API Helper is not connected!");
  }

  chatGuid(address: string, service: string): string {
    return `${this.hasAnyGuids ? "any" : service};${address === GROUP ? `+;${GROUP_IDENTIFIER}` : `-;${address}`}`;
  }

  openChat(address: string, service = "iMessage"): MacChat {
    const guid = this.chatGuid(address, service);
    const known = this.chats.get(guid);
    return known?.service === service ? known : this.chats.set(guid, { guid, address, service });
  }

  /** The same chat on the person's phone. */
  phone(address: string): PhoneChat {
    return new PhoneChat(this.world, this.#id, address);
  }

  onPhone(guid: string) {
    return findByVendorId(this.world, this.#id, guid);
  }

  /** Does nothing for a row that the phone does not show. */
  changeOnPhone(guid: string, changes: Partial<PhoneMessage>): void {
    const shown = this.onPhone(guid);
    shown?.chat.update(shown.message.id, changes);
  }

  insert(fields: Pick<Row, "chat" | "isFromMe"> & Partial<Row>): Row {
    const handle = fields.chat.address === GROUP ? undefined : fields.chat.address;
    const row = {
      rowid: this.rows.size + 1,
      guid: newGuid(),
      handle,
      error: 0,
      dateCreated: this.world.now(),
      ...fields,
    };
    return this.rows.set(row.guid, row);
  }

  change(guid: string, changes: Partial<Row>): Row {
    return this.rows.set(guid, { ...(this.rows.get(guid) as Row), ...changes });
  }

  /** Whether a moment that a row waits for has come. */
  hasPassed(atMs: number | undefined): boolean {
    return atMs === undefined || atMs <= this.world.now();
  }

  /** A reply names the root of its thread, not the message that it answers. */
  threadRoot(guid: string | undefined): string | undefined {
    const row = guid === undefined ? undefined : this.rows.get(guid);
    return row?.threadOriginatorGuid ?? row?.guid;
  }
}
