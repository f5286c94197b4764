import { errors } from "@switchboard/shared/contract/errors";
import { storable } from "@switchboard/shared/contract/json";
import { text } from "@switchboard/shared/contract/validate";
import type { FastifyRequest } from "fastify";
import * as v from "valibot";

/** A list's parameters that pick no person or thing. Any other that is empty would widen the list to everyone's. */
const MAY_BE_EMPTY = new Set("after before limit wait from type status control channel q queue".split(" "));

function namesOf(schema: v.GenericSchema | undefined): string[] {
  if (!schema) return [];
  if (schema.type === "lazy") return namesOf((schema as v.LazySchema<v.GenericSchema>).getter({}));
  return Object.keys((schema as v.ObjectSchema<v.ObjectEntries, undefined>).entries);
}

/**
 * A request's query, ready to be validated by `schema`. A parameter that the schema lacks is refused, since it may be
 * meant as a filter. An empty one is absent, as in `?after=$LAST` on a first call.
 */
export function readQuery(request: FastifyRequest, schema?: v.GenericSchema): Record<string, unknown> {
  const known = namesOf(schema);
  const isList = known.includes("limit");
  const query: Record<string, unknown> = {};
  for (const [spelling, value] of Object.entries(request.query as object)) {
    // Axios writes a list as `type[]=`.
    const name = spelling.replace(/\[\]$/, "");
    if (!known.includes(name)) throw errors.unknownParameter(storable(name.slice(0, 200)), known.join(", "));
    if (value !== "") query[name] = name in query ? [query[name], value].flat() : value;
    else if (isList && !MAY_BE_EMPTY.has(name)) {
      throw errors.invalid(name, "is empty", "Give it a value, or leave it out to list without this filter.");
    }
  }
  return storable(query);
}

/** A token or key, with whatever white space was copied along. */
export const PastedSecret = v.pipe(text(200), v.trim());
