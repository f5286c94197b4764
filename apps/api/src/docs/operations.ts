import { STATUS_CODES } from "node:http";
import * as v from "valibot";
import type { Route } from "../http/route.ts";
import { answerHeaders, errorRefs, parameterRef } from "./common.ts";
import type { Describe } from "./components.ts";
import { type Answer, asJson, type Operation, type Parameter } from "./document.ts";
import { PARAMETER_NOTES } from "./field-notes.ts";
import { convertQuery, type JsonSchema } from "./json-schema.ts";

/** Statuses that a route's shape does not foretell. A test that meets an unlisted one fails. */
const OTHER_STATUSES: Record<string, number[]> = {
  createSandboxKey: [403],
  connectSender: [200, 501, 502],
  getCapabilities: [501],
  createTemplate: [422],
  editMessage: [409, 422, 502],
  unsendMessage: [409, 502],
};

/** A route is listed under the first part of its path, unless this says otherwise. */
const TAGS: Record<string, string> = { sandbox: "App", capabilities: "Conversations" };

const asSentence = (words: string) => words.charAt(0).toUpperCase() + words.slice(1);

function tagOf(path: string): string {
  const [, , resource = "", , part] = path.split("/");
  return part === "messages" ? "Messages" : (TAGS[resource] ?? asSentence(resource.replaceAll("_", " ")));
}

export function queryParameters(query: v.GenericSchema | undefined): Parameter[] {
  const parameters = query ? convertQuery(query) : [];
  return parameters.map((parameter) => ({ in: "query", description: PARAMETER_NOTES[parameter.name], ...parameter }));
}

export function describeRoute(route: Route, describe: Describe): Operation {
  const body = route.body && { required: !v.is(route.body, {}), schema: describe(route.body, "request") };
  const id: Parameter = { name: "id", in: "path", required: true, schema: { type: "string" } };
  const parameters = [...(route.path.includes("{id}") ? [id] : []), ...queryParameters(route.query)];
  const statuses = [
    route.status ?? 200,
    ...usualErrors(route, [parameters, body]),
    ...(OTHER_STATUSES[route.name] ?? []),
  ];
  const successes = statuses.filter((status) => status < 400);
  return {
    operationId: route.name,
    tags: [tagOf(route.path)],
    summary: asSentence(route.name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)),
    description: `${route.summary}.`,
    security: route.keyed ? undefined : [],
    parameters: [
      ...parameters,
      ...(route.method === "POST" ? [parameterRef("Idempotency-Key")] : []),
      parameterRef("Service-Version"),
    ],
    requestBody: body && { required: body.required, content: { [mediaTypeOf(body.schema)]: { schema: body.schema } } },
    responses: {
      ...Object.fromEntries(successes.map((status) => [status, success(route, status, describe)])),
      ...errorRefs(statuses.filter((status) => status >= 400)),
    },
  };
}

function usualErrors(route: Route, input: unknown): number[] {
  const takesAnId = route.path.includes("{id}") || /"pattern":"\^[a-z]+_/.test(JSON.stringify(input));
  return [
    [400, 429, 500, 503],
    route.keyed ? [401, 403] : [],
    takesAnId ? [404] : [],
    route.method === "POST" ? [409] : [],
    route.throughGate ? [422] : [],
  ].flat();
}

function mediaTypeOf(body: JsonSchema): string {
  const hasFile = Object.values(body.properties ?? {}).some(({ format }) => format === "binary");
  return hasFile ? "multipart/form-data" : "application/json";
}

function success(route: Route, status: number, describe: Describe): Answer {
  const description = String(STATUS_CODES[status]);
  if (status >= 300) return { description, headers: answerHeaders("Location") };
  const headers = route.method === "POST" ? answerHeaders("Idempotent-Replayed") : answerHeaders();
  return { description, headers, content: asJson(describe(route.answer, "answer")) };
}
