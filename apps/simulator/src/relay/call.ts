import * as v from "valibot";
import type { Upload } from "../files/store.ts";
import { badRequest } from "./errors.ts";
import type { Mac } from "./mac.ts";

/** One request to the relay's API. */
export interface Call {
  mac: Mac;
  /** The guid or id in its path. */
  guid: string;
  /** The JSON or form fields of a POST, else the query string. */
  fields: Record<string, unknown>;
  upload?: Upload;
  /** The `error` that a fault gives the row of this send, or 0. */
  rowError: number;
  hangUp(): AbortSignal;
}

export interface Answer {
  message: string;
  data?: unknown;
  metadata?: object;
}

export const required = v.pipe(v.string(), v.nonEmpty());
export const optionalText = v.nullish(v.string(), "");
export const numeric = v.pipe(v.union([v.number(), v.pipe(v.string(), v.decimal())]), v.transform(Number));
export const partIndex = v.nullish(v.pipe(numeric, v.minValue(0)));

/** Fields that the relay does not know are ignored. */
export function readCall<Entries extends v.ObjectEntries>(entries: Entries, { fields }: Pick<Call, "fields">) {
  const result = v.safeParse(v.object(entries), fields);
  if (result.success) return result.output;
  const [issue] = result.issues;
  const field = v.getDotPath(issue);
  const isMissing = issue.input === undefined || issue.input === null || issue.input === "";
  throw badRequest(isMissing ? `The ${field} field is required.` : `The ${field} field is invalid.`);
}
