import type { Activity, ChatMessage } from "../world/model.ts";
import type { World } from "../world/world.ts";
import { Table } from "./table.ts";

/** As on Telegram, `from` is "bot" for the line's or the number's own. */
export interface PhoneMessage extends ChatMessage {
  vendor_id: string;
  /** In a group: the address and name of the person who wrote it. */
  writer?: { id: string; name?: string };
  /** The addresses that it mentions. */
  mentions?: string[];
  /** The text as it travelled, where the phone reads formatting out of it. */
  raw?: string;
  /** Only on the sender's own. */
  status?: "sent" | "delivered" | "read" | "failed";
}

interface Place {
  address: string;
  id: number;
}

/** A chat between a line or a number and one person, as that person sees it. It exists from its first change. */
export class PhoneChat {
  readonly address: string;
  readonly #world: World;
  readonly #senderId: string;
  readonly #messages: Table<PhoneMessage>;
  readonly #details: Table<{ name?: string; activity?: Activity }>;

  constructor(world: World, senderId: string, address: string) {
    this.address = address;
    this.#world = world;
    this.#senderId = senderId;
    this.#messages = new Table(world, `${senderId}/messages/${address}`);
    this.#details = new Table(world, `${senderId}/people`);
  }

  /** What its readers wait on. */
  get topic(): string {
    return this.#messages.name;
  }

  get revision(): number {
    return this.#messages.revision + this.activity.count;
  }

  get name(): string | undefined {
    return this.#details.get(this.address)?.name;
  }

  get activity(): Activity {
    return this.#details.get(this.address)?.activity ?? { count: 0 };
  }

  /** Oldest first, without the deleted ones. */
  messages(): PhoneMessage[] {
    return this.#messages.all().filter((message) => !message.deleted);
  }

  message(id: number | undefined): PhoneMessage | undefined {
    const message = id === undefined ? undefined : this.#messages.get(id);
    return message?.deleted ? undefined : message;
  }

  /** A message from the sender ends its typing. */
  add(content: Omit<PhoneMessage, "id" | "date">): PhoneMessage {
    const id = this.#messages.size + 1;
    if (content.file) this.#world.commit({ type: "file", file: content.file });
    places(this.#world, this.#senderId).set(content.vendor_id, { address: this.address, id });
    if (content.from === "bot" && this.activity.current) this.#setDetails({ activity: { count: this.activity.count } });
    return this.#messages.set(id, { id, date: this.#world.unixTime(), ...content });
  }

  update(id: number, changes: Partial<PhoneMessage>): PhoneMessage {
    return this.#messages.set(id, { ...(this.#messages.get(id) as PhoneMessage), ...changes });
  }

  /** Without an emoji, removes that side's reaction. */
  react(id: number, side: "person" | "bot", emoji: string | undefined): void {
    this.update(id, { reactions: { ...this.#messages.get(id)?.reactions, [side]: emoji } });
  }

  /** The person sees the sender typing. */
  showTyping(forMs: number): void {
    const current = { action: "typing", untilMs: this.#world.now() + forMs };
    this.#setDetails({ activity: { count: this.activity.count + 1, current } });
    this.#world.waiters.wake(this.topic);
  }

  rename(name: string): void {
    if (name !== this.name) this.#setDetails({ name });
  }

  #setDetails(changes: { name?: string; activity?: Activity }): void {
    this.#details.set(this.address, { ...this.#details.get(this.address), ...changes });
  }
}

/** The message that the vendor knows by this id, in any chat of the sender. */
export function findByVendorId(world: World, senderId: string, vendorId: string) {
  const place = places(world, senderId).get(vendorId);
  if (!place) return undefined;
  const chat = new PhoneChat(world, senderId, place.address);
  const message = chat.message(place.id);
  return message && { chat, message };
}

/** Everyone who has a message in a chat with the sender, in the order of their first. */
export function peopleOf(world: World, senderId: string) {
  const addresses = new Set(
    places(world, senderId)
      .all()
      .map(({ address }) => address),
  );
  return Array.from(addresses, (id) => ({ id, name: new PhoneChat(world, senderId, id).name }));
}

const places = (world: World, senderId: string) => new Table<Place>(world, `${senderId}/places`);
