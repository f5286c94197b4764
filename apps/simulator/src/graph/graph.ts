import { CallRecord } from "../phones/calls.ts";
import { Table } from "../phones/table.ts";
import type { Failure, Vendor } from "../phones/vendor.ts";
import type { World } from "../world/world.ts";
import { personAddress } from "./addresses.ts";
import { Customers } from "./customers.ts";
import { GraphError } from "./errors.ts";
import type { Accepted, BusinessNumber, Media, Template } from "./model.ts";
import { RateLimits } from "./rate-limits.ts";
import { Webhooks } from "./webhooks.ts";

const CODE_OF_STATUS: Record<number, number> = { 400: 100, 401: 190, 403: 10, 429: 130429, 503: 2 };

/** All that the simulated Cloud API keeps. */
export class Graph implements Vendor<BusinessNumber> {
  readonly noun = "number";
  readonly address = personAddress;
  readonly methods = [
    "messages",
    "media",
    "download",
    "number",
    "phone_numbers",
    "subscribed_apps",
    "message_templates",
  ];
  readonly calls = new CallRecord();
  readonly world: World;
  readonly senders: Table<BusinessNumber>;
  readonly media: Table<Media>;
  readonly webhooks: Webhooks;
  readonly rateLimits: RateLimits;
  /** The simulator's own address, known once it listens. */
  readonly origin: () => string;

  constructor(world: World, origin: () => string) {
    this.world = world;
    this.origin = origin;
    this.senders = new Table(world, "numbers");
    this.media = new Table(world, "graph/media");
    this.webhooks = new Webhooks(world);
    this.rateLimits = new RateLimits(world.now);
  }

  numbersOf(accountId: string): BusinessNumber[] {
    return this.senders.all().filter((number) => number.business_account_id === accountId);
  }

  customers(number: BusinessNumber): Customers {
    return new Customers(this.world, number);
  }

  accepted(number: BusinessNumber): Table<Accepted> {
    return new Table(this.world, `${number.id}/accepted`);
  }

  /** By message id, taps and reactions too: whose it is, and the chat's newest message at the time. */
  inbound(number: BusinessNumber): Table<{ address: string; upTo: number }> {
    return new Table(this.world, `${number.id}/inbound`);
  }

  /** They belong to the business account, so its numbers share them. */
  templates(number: BusinessNumber): Table<Template> {
    return new Table(this.world, `graph/templates/${number.business_account_id}`);
  }

  failure({ code, status, description, retry_after }: Failure): Error {
    const usualCode = retry_after === undefined ? (CODE_OF_STATUS[status ?? 500] ?? 131000) : 130429;
    return new GraphError(code ?? usualCode, description, status);
  }
}
