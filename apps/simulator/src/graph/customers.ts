import { createHash } from "node:crypto";
import { PhoneChat } from "../phones/chat.ts";
import { Table } from "../phones/table.ts";
import type { World } from "../world/world.ts";
import { USER_ID, waIdOf } from "./addresses.ts";
import type { BusinessNumber, Customer } from "./model.ts";

/** The people of one number. Anyone exists as soon as they are named. */
export class Customers {
  readonly #world: World;
  readonly #number: BusinessNumber;
  readonly #byAddress: Table<Customer>;
  readonly #addressByUserId: Table<string>;

  constructor(world: World, number: BusinessNumber) {
    this.#world = world;
    this.#number = number;
    this.#byAddress = new Table(world, `${number.id}/customers`);
    this.#addressByUserId = new Table(world, `${number.id}/user-ids`);
  }

  at(address: string): Customer {
    return this.#byAddress.get(address) ?? { address, user_id: this.#firstUserId(address) };
  }

  /** Also finds them by an id that they no longer have. */
  withUserId(userId: string): Customer {
    return this.at(this.#addressByUserId.get(userId) ?? userId);
  }

  save(customer: Customer): Customer {
    if (!this.#addressByUserId.get(customer.user_id)) this.#addressByUserId.set(customer.user_id, customer.address);
    return this.#byAddress.set(customer.address, customer);
  }

  /** Their entry in a webhook's `contacts`. */
  contact({ address, user_id, username, hidesPhone }: Customer) {
    const name = new PhoneChat(this.#world, this.#number.id, address).name ?? "Alex";
    if (!hidesPhone && !USER_ID.test(address)) return { profile: { name, username }, wa_id: waIdOf(address), user_id };
    // Only a person with a username can keep their phone from a business.
    return { profile: { name, username: username ?? `user${user_id.slice(3).toLowerCase()}` }, user_id };
  }

  /** The same for every number of a business account. */
  #firstUserId(address: string): string {
    if (USER_ID.test(address)) return address;
    const digest = createHash("sha256").update(`${this.#number.business_account_id}${address}`).digest();
    return `US.${digest.readBigUInt64BE()}`;
  }
}
