import type * as v from "valibot";
import { RequestError } from "../http/request-error.ts";
import type { CallRecord } from "./calls.ts";
import type { Table } from "./table.ts";

/** What a `fail` fault asks for. */
export interface Failure {
  status?: number;
  description?: string;
  retry_after?: number;
  code?: number;
}

/** What the shared routes need to know of any vendor but Telegram. */
export interface Vendor<Sender extends { id: string } = { id: string }> {
  /** Names the field of a fault and, with an "s", the routes. */
  noun: "line" | "number" | "workspace" | "server";
  /** By id. No line has the id of a number. */
  senders: Table<Sender>;
  calls: CallRecord;
  /** Reads a person's address in a path. */
  address: v.GenericSchema<string, string>;
  /** What a fault's `method` can be. */
  methods: readonly string[];
  /** The error that a call hit by a `fail` fault throws. Throws a RequestError if the vendor has no such failure. */
  failure(asked: Failure): Error;
}

export function chosenSender<Sender extends { id: string }>({ noun, senders }: Vendor<Sender>, id: string): Sender {
  const sender = senders.get(id);
  if (!sender) throw new RequestError(404, `No ${noun} has that id; GET /${noun}s lists them.`);
  return sender;
}
