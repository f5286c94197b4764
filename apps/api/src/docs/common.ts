import { STATUS_CODES } from "node:http";
import { API_VERSION } from "@switchboard/shared/contract/limits";
import { ERROR_STATUS } from "@switchboard/shared/contract/service-error";
import { type Answer, asJson, type Header, type Parameter, type Reference } from "./document.ts";
import { refTo } from "./json-schema.ts";

// The headers and error answers that operations share.

const text = { type: "string" };
const count = { type: "integer", minimum: 0 };

const ON_EVERY_ANSWER: Record<string, Header> = {
  "Request-Id": { description: "Identifies this request to the operator.", required: true, schema: text },
  "Service-Version": { description: "The version that answered.", required: true, schema: text },
  "RateLimit-Limit": { description: "The requests allowed in a window.", required: true, schema: count },
  "RateLimit-Remaining": { description: "The requests left in this window.", required: true, schema: count },
  "RateLimit-Reset": { description: "Seconds until this window ends.", required: true, schema: count },
};

export const HEADERS: Record<string, Header> = {
  ...ON_EVERY_ANSWER,
  "Retry-After": { description: "The error's `retry_after`, if it has one.", schema: { ...count, minimum: 1 } },
  "Idempotent-Replayed": { description: "Set on the kept answer to a repeat.", schema: { ...text, const: "true" } },
  Location: { description: "Where to go instead.", required: true, schema: text },
};

export const PARAMETERS: Record<string, Parameter> = {
  "Service-Version": {
    name: "Service-Version",
    in: "header",
    description: "By default, the version that the app was made under.",
    schema: { ...text, enum: [API_VERSION] },
  },
  "Idempotency-Key": {
    name: "Idempotency-Key",
    in: "header",
    description: "Makes the request safe to repeat for 24 hours. See [idempotency](/docs/api#idempotency).",
    schema: { ...text, minLength: 1, maxLength: 255 },
  },
};

export const parameterRef = (name: string): Reference => ({ $ref: `#/components/parameters/${name}` });

export function answerHeaders(...more: string[]): Record<string, Reference> {
  const names = [...Object.keys(ON_EVERY_ANSWER), ...more];
  return Object.fromEntries(names.map((name) => [name, { $ref: `#/components/headers/${name}` }]));
}

const answerName = (status: number) => String(STATUS_CODES[status]).replaceAll(" ", "");

export function errorRefs(statuses: number[]): Record<string, Reference> {
  return Object.fromEntries(
    statuses.map((status) => [status, { $ref: `#/components/responses/${answerName(status)}` }]),
  );
}

export function errorAnswers(): Record<string, Answer> {
  const pairs = [...Object.entries(ERROR_STATUS), ["api_error", 503] as const];
  return Object.fromEntries(
    pairs.map(([, status]) => {
      const types = pairs.filter((pair) => pair[1] === status).map(([type]) => `[\`${type}\`](/docs/errors/${type})`);
      const headers = answerHeaders("Retry-After", "Idempotent-Replayed");
      return [answerName(status), { description: types.join(", "), headers, content: asJson(refTo("ErrorAnswer")) }];
    }),
  );
}
