import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { errorRefs } from "../../apps/api/src/docs/common.ts";
import { resolve } from "../../apps/api/src/docs/document.ts";
import { buildOpenApi } from "../../apps/api/src/docs/openapi.ts";

export const document = buildOpenApi("http://switchboard.test");

const described = Object.entries(document.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({
    ...operation,
    method: method.toUpperCase(),
    path,
    pattern: new RegExp(`^${path.replace("{id}", "[^/]*")}/?$`),
  })),
);

/** What agents call. Vendors' webhooks take no key and follow none of its conventions. */
export const operations = described.filter(({ path }) => !path.startsWith("/hooks/"));

const DOCUMENTATION = /^\/(docs(\/.*)?|openapi\.json|llms(-full)?\.txt|sdk\.tgz)?$/;
const NO_ROUTE = { responses: errorRefs([400, 404, 429]) };

/** A copy for ajv. When `closed`, a field that the document does not name is an error, which for clients it is not. */
function prepare(schema, closed) {
  return JSON.parse(JSON.stringify(schema), (key, value) => {
    if (key === "$ref") return value.replace("#/components/schemas/", closed ? "closed#/$defs/" : "open#/$defs/");
    if (key === "discriminator") return { propertyName: value.propertyName };
    return closed && value?.type === "object" ? { additionalProperties: false, ...value } : value;
  });
}

const ajv = addFormats(new Ajv2020({ discriminator: true, strictTypes: false, inlineRefs: false }));
ajv.addSchema({ $defs: prepare(document.components.schemas, true) }, "closed");
ajv.addSchema({ $defs: prepare(document.components.schemas, false) }, "open");
const compiled = new Map();

/** What is wrong with a value by a schema of the document, if anything. */
export function faultOf(schema, value, { closed = true } = {}) {
  const key = `${closed} ${JSON.stringify(schema)}`;
  if (!compiled.has(key)) compiled.set(key, ajv.compile(prepare(schema, closed)));
  const validate = compiled.get(key);
  if (validate(value)) return undefined;
  return validate.errors.map((it) => `${it.instancePath} ${it.message} ${JSON.stringify(it.params)}`).join("; ");
}

function breach(what, fault, value) {
  return new Error(`${what} breaks the OpenAPI document: ${fault}\n${JSON.stringify(value)?.slice(0, 2000)}`);
}

export function checkSchema(name, value) {
  const fault = faultOf({ $ref: `#/components/schemas/${name}` }, value);
  if (fault) throw breach(`A ${name}`, fault, value);
}

/** Throws unless the status, headers and body are what the document promises for this request. */
export function checkAnswer(method, target, answer) {
  const { pathname } = new URL(`http://switchboard.test${target}`);
  const verb = method === "HEAD" ? "GET" : method;
  if (verb === "GET" && DOCUMENTATION.test(pathname)) return;
  const operation = described.find((it) => it.method === verb && it.pattern.test(pathname)) ?? NO_ROUTE;
  const fault = faultOfAnswer(operation.responses[answer.status], answer, method !== "HEAD");
  if (fault) throw breach(`The ${answer.status} to ${method} ${pathname.slice(0, 200)}`, fault, answer.body);
}

function faultOfAnswer(documented, { headers, body }, hasBody) {
  if (!documented) return "the status is not documented";
  const { headers: promised = {}, content } = resolve(document, documented);
  for (const [name, header] of Object.entries(promised)) {
    const { required, schema } = resolve(document, header);
    const value = headers[name.toLowerCase()];
    if (value === undefined && !required) continue;
    if (faultOf(schema, schema.type === "integer" ? Number(value) : value)) return `the header ${name} is ${value}`;
  }
  if (!content || !hasBody) return undefined;
  const media = content[headers["content-type"]?.split(";")[0]];
  return media ? faultOf(media.schema, body) : `the content type is ${headers["content-type"]}`;
}
