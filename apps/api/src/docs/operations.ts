import { STATUS_CODES } from "node:http";
import { MAX_FILE_BYTES } from "@switchboard/shared/contract/files";
import { MAX_TEXT_CHARACTERS } from "@switchboard/shared/contract/limits";
import * as v from "valibot";
import { nameScopes } from "../auth/needs.ts";
import type { Route } from "../http/route.ts";
import { answerHeaders, errorRefs, parameterRef } from "./common.ts";
import type { Describe } from "./components.ts";
import { type Answer, asJson, type Operation, type Parameter } from "./document.ts";
import { PARAMETER_NOTES } from "./field-notes.ts";
import { convertQuery, type JsonSchema, withoutNull } from "./json-schema.ts";

/** Statuses that a route's shape does not foretell. A test that meets an unlisted one fails. */
const OTHER_STATUSES: Record<string, number[]> = {
  createSandboxKey: [403],
  connectSender: [200, 501, 502],
  getCapabilities: [501],
  createTemplate: [422, 501, 502],
  answerTurn: [422],
  editMessage: [409, 422, 502],
  unsendMessage: [409, 422, 502],
  uploadFile: [422, 501],
  createBroadcast: [422, 501],
};

/** A route is listed under the first part of its path, unless this says otherwise. */
const TAGS: Record<string, string> = { sandbox: "App", device: "App", capabilities: "Conversations" };

const FILE_FIELD: JsonSchema = {
  type: "string",
  format: "binary",
  description: `Up to ${MAX_FILE_BYTES} bytes. Its [type](/docs/files#types) is read from the bytes.`,
};

const STREAMED_TEXT: JsonSchema = {
  type: "string",
  maxLength: MAX_TEXT_CHARACTERS,
  description: "The text in UTF-8, in chunks as it is written.",
};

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
  const body = describeBody(route, describe);
  const id: Parameter = { name: "id", in: "path", required: true, schema: { type: "string" } };
  const parameters = [...(route.path.includes("{id}") ? [id] : []), ...queryParameters(route.query)];
  const statuses = [
    route.status ?? 200,
    ...usualErrors(route, [parameters, body]),
    ...(OTHER_STATUSES[route.name] ?? []),
  ];
  const scopes = nameScopes(route.needs);
  const successes = statuses.filter((status) => status < 400);
  return {
    operationId: route.name,
    tags: [tagOf(route.path)],
    summary: asSentence(route.name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)),
    description: `${route.summary}.${scopes && ` Needs the [scope](/docs/teams#scopes) ${scopes}.`}`,
    security: route.keyed ? undefined : [],
    parameters: [
      ...parameters,
      ...(route.method === "POST" ? [parameterRef("Idempotency-Key")] : []),
      parameterRef("Service-Version"),
    ],
    requestBody: body,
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

function describeBody({ body, multipart, streamed }: Route, describe: Describe): Operation["requestBody"] {
  if (streamed) return { required: true, content: { "text/plain": { schema: STREAMED_TEXT } } };
  if (!body) return undefined;
  const schema = describe(body, "request");
  if (!multipart) return { required: !v.is(body, {}), content: asJson(schema) };
  // A form has no way to say `null`.
  const fields = Object.entries(schema.properties ?? {}).map(([name, field]) => [name, withoutNull(field)]);
  const properties = { file: FILE_FIELD, ...Object.fromEntries(fields) };
  const form = { ...schema, properties, required: ["file", ...(schema.required ?? [])] };
  return { required: true, content: { "multipart/form-data": { schema: form } } };
}

function success(route: Route, status: number, describe: Describe): Answer {
  const headers = answerHeaders(
    ...(route.redirect ? ["Location"] : []),
    ...(route.method === "POST" ? ["Idempotent-Replayed"] : []),
  );
  return { description: String(STATUS_CODES[status]), headers, content: asJson(describe(route.answer, "answer")) };
}
