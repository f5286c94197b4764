import type { Page } from "@switchboard/core/paging/pages";
import { errors } from "@switchboard/shared/contract/errors";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { readIdempotency } from "../http/idempotency.ts";
import { Prepared, type Route } from "../http/route.ts";
import { runRoute } from "../http/run.ts";
import { ROUTES } from "../routes.ts";
import { bodyShape, outline, queryShape } from "./schemas.ts";
import type { Exchange, Fields, Tool } from "./tool.ts";

/** The argument that stands for the `{id}` of a path, by the collection before it. */
const ID_ARGUMENTS: Record<string, string> = {
  conversations: "conversation",
  messages: "message",
  events: "event",
  turns: "turn",
};

function find(name: string): { route: Route; idName?: string } {
  const route = ROUTES.find((candidate) => candidate.name === name);
  if (!route) throw new Error(`No route is named ${name}`);
  return { route, idName: ID_ARGUMENTS[/(\w+)\/\{id\}/.exec(route.path)?.[1] ?? ""] };
}

/** Runs a public route, with its path's id, query, body and idempotency key given as one set of arguments. */
export async function callRoute<Answer extends object = Fields>(
  { services, caller, requestId, network, signal, heldBytes }: Exchange,
  name: string,
  args: Fields = {},
): Promise<Answer> {
  const { route, idName } = find(name);
  const { idempotency_key, ...input } = args;
  const id = idName ? input[idName] : "";
  if (typeof id !== "string") throw errors.invalid(String(idName), "must be an id, as a string");
  if (idName) delete input[idName];
  const path = route.path.replace("{id}", () => id);
  const answer = await runRoute(services, route, {
    caller,
    requestId,
    network,
    id,
    query: asQuery(input),
    body: input,
    bodyBytes: heldBytes,
    idempotency: readIdempotency(idempotency_key, "idempotency_key", path, input),
    signal: () => signal,
    setHeaders() {},
  });
  const { json, status = 200 } = answer instanceof Prepared ? answer : new Prepared(JSON.stringify(answer));
  const parsed = JSON.parse(json);
  // The repeat of a refused request gets the first refusal as an answer.
  if (status >= 400) throw new ServiceError(parsed.error);
  return parsed;
}

/** For a tool that shows one page and takes no cursor: a model would take that for the whole list. */
export function noteIfCut({ data, has_more }: Page<unknown>, list: "senders" | "conversations"): { note?: string } {
  return has_more ? { note: `Only ${data.length} ${list} are shown. GET /v1/${list} pages through all.` } : {};
}

/** As in a URL: numbers are text, and what is empty is absent. */
export function asQuery(input: Fields): Fields {
  const given = Object.entries(input).filter(([, value]) => value !== "" && !(Array.isArray(value) && !value.length));
  return Object.fromEntries(given.map(([name, value]) => [name, typeof value === "number" ? String(value) : value]));
}

/** All of a tool that follows from its route. */
export function fromRoute(name: string): Pick<Tool, "needs" | "effect" | "input" | "output" | "run"> {
  const { route, idName } = find(name);
  const { properties, required = [] } = route.body ? bodyShape(route.body) : queryShape(route.query);
  return {
    needs: route.needs,
    effect: route.method === "GET" ? "reads" : "reaches_out",
    input: {
      properties: {
        ...(idName && { [idName]: { type: "string", description: `The ${idName}'s id.` } }),
        ...properties,
        ...(route.throughGate && { idempotency_key: { type: "string", maxLength: 255 } }),
      },
      required: idName ? [idName, ...required] : required,
    },
    output: outline(route.answer),
    run: (exchange, args) => callRoute(exchange, name, args),
  };
}
