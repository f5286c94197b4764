import { findByVendorId, PhoneChat } from "../phones/chat.ts";
import { Table } from "../phones/table.ts";
import type { FormattedText } from "../world/model.ts";
import type { World } from "../world/world.ts";
import { type Happened, isChannel, type Member, type Room, type Team, type TeamMessage } from "./model.ts";

/** How one vendor names things and reads its markup. */
export interface Dialect {
  /** Each is above all that came before. */
  newMessageId(now: number): string;
  newRoomId(isChannel: boolean, now: number): string;
  mention(userId: string): string;
  /** A person's words as their client sends them. */
  typed(text: string): string;
  /** A text as people see it. */
  shown(raw: string, nameOf: (userId: string) => string): FormattedText;
}

/** The rooms, people and messages of one team. */
export class Place {
  readonly world: World;
  readonly rooms: Table<Room>;
  readonly members: Table<Member>;
  /** Set by whatever keeps the bot's sockets. */
  onHappened: (happened: Happened) => void = () => {};
  readonly #teams: Table<Team>;
  readonly #id: string;
  readonly #dialect: Dialect;

  constructor(world: World, teams: Table<Team>, id: string, dialect: Dialect) {
    this.world = world;
    this.#teams = teams;
    this.#id = id;
    this.#dialect = dialect;
    this.rooms = new Table(world, `${id}/rooms`);
    this.members = new Table(world, `${id}/members`);
  }

  get team(): Team {
    return this.#teams.get(this.#id) as Team;
  }

  change(changes: Partial<Team>): Team {
    return this.#teams.set(this.#id, { ...this.team, ...changes });
  }

  get bot(): Member {
    return { id: this.team.bot_user_id, name: "switchboard", is_bot: true };
  }

  member(id: string): Member | undefined {
    return id === this.team.bot_user_id ? this.bot : this.members.get(id);
  }

  /** Makes it on first use. */
  roomAt(address: string): Room {
    const known = this.rooms.all().find((room) => room.address === address);
    if (known) return known;
    const id = this.#dialect.newRoomId(isChannel({ address }), this.world.now());
    return this.rooms.set(id, { id, address });
  }

  chat({ address }: Room): PhoneChat {
    return new PhoneChat(this.world, this.#id, address);
  }

  messages(room: Room): TeamMessage[] {
    return this.chat(room).messages() as TeamMessage[];
  }

  find(vendorId: string): { room: Room; message: TeamMessage } | undefined {
    const found = findByVendorId(this.world, this.#id, vendorId);
    return found && { room: this.roomAt(found.chat.address), message: found.message as TeamMessage };
  }

  /** The text that people see, beside the markup. */
  read(raw: string): Partial<TeamMessage> {
    const shown = this.#dialect.shown(raw, (id) => this.member(id)?.name ?? id);
    return { raw, text: shown.text || undefined, entities: shown.entities };
  }

  write(room: Room, by: Member, content: Partial<TeamMessage>): TeamMessage {
    const from = by.id === this.team.bot_user_id ? "bot" : "person";
    const message = this.chat(room).add({
      ...content,
      from,
      writer: by,
      vendor_id: this.#dialect.newMessageId(this.world.now()),
    }) as TeamMessage;
    this.onHappened({ kind: "written", room, message, by });
    return message;
  }

  edit(room: Room, before: TeamMessage, content: Partial<TeamMessage>): TeamMessage {
    const message = this.chat(room).update(before.id, { ...content, editDate: this.world.now() / 1000 }) as TeamMessage;
    this.onHappened({ kind: "edited", room, message, before, by: before.writer });
    return message;
  }

  remove(room: Room, message: TeamMessage): void {
    this.chat(room).update(message.id, { deleted: true });
    this.onHappened({ kind: "deleted", room, message, by: message.writer });
  }

  /** Each side has one reaction on a message here, though the vendors allow more. */
  react(room: Room, message: TeamMessage, by: Member, emoji: string | undefined): void {
    const side = by.id === this.team.bot_user_id ? "bot" : "person";
    const old = message.reactions?.[side];
    if (old === emoji) return;
    this.chat(room).react(message.id, side, emoji);
    if (old) this.onHappened({ kind: "unreacted", room, message, by, emoji: old });
    if (emoji) this.onHappened({ kind: "reacted", room, message, by, emoji });
  }
}
