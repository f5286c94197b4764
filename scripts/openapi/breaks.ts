import { type Content, type Header, type OpenApi, type Operation, resolve } from "../../apps/api/src/docs/document.ts";
import { type Direction, schemaComparer } from "./schema-breaks.ts";

/** Parameters or headers as the fields of one object, to which the rules for fields then apply. */
const asObject = (fields: [string, Header][]) => ({
  type: "object" as const,
  properties: Object.fromEntries(fields.map(([name, { schema }]) => [name, schema])),
  required: fields.filter(([, { required }]) => required).map(([name]) => name),
});

const parametersOf = (document: OpenApi, { parameters = [] }: Operation) =>
  asObject(parameters.map((it) => resolve(document, it)).map((it) => [`${it.in}.${it.name}`, it]));

function answerOf(document: OpenApi, answer: Operation["responses"][string]) {
  const { content, headers = {} } = resolve(document, answer);
  return {
    content,
    headers: asObject(Object.entries(headers).map(([name, it]) => [name, resolve<Header>(document, it)])),
  };
}

/** Each set of credentials that will do, where "" is none. */
function waysIn(document: OpenApi, { security = document.security }: Operation): string[] {
  return security.length === 0 ? [""] : security.map((way) => Object.keys(way).join(" and "));
}

/** The types of errors, events and content are fixed within a version, so a client may switch on them with no default. */
function fixedTypes({ components: { schemas } }: OpenApi): string[] {
  return ["Error", "Event", "Content"].flatMap((name) => {
    const union = schemas[name]?.discriminator as { mapping: object } | undefined;
    const types = schemas[name]?.properties?.type?.enum ?? Object.keys(union?.mapping ?? {});
    return types.map((type) => `${name}: has the new type ${type}`);
  });
}

/** Every way in which a client written for `previous` could fail against `next`, a line each. */
export function findBreaks(previous: OpenApi, next: OpenApi): string[] {
  const compare = schemaComparer(previous, next);

  function* compareContent(at: string, direction: Direction, before: Content = {}, after: Content = {}) {
    for (const [type, { schema }] of Object.entries(before)) {
      yield* after[type] ? compare(at, schema, after[type].schema, direction) : [`${at}: ${type} removed`];
    }
  }

  function* compareOperations(
    at: string,
    before: Operation,
    after: Operation,
    [asks, answers]: [Direction, Direction],
  ) {
    if (before.operationId !== after.operationId) yield `${at}: renamed to ${after.operationId}`;
    const ways = waysIn(next, after);
    if (!ways.includes("") && waysIn(previous, before).some((way) => !ways.includes(way))) {
      yield `${at}: needs other credentials`;
    }
    yield* compare(`${at} parameters`, parametersOf(previous, before), parametersOf(next, after), asks);
    if (asks === "input" && after.requestBody?.required && !before.requestBody?.required) {
      yield `${at} body: now required`;
    }
    yield* compareContent(`${at} body`, asks, before.requestBody?.content, after.requestBody?.content);
    for (const [status, answer] of Object.entries(before.responses)) {
      const successor = after.responses[status];
      if (!successor) {
        yield `${at} ${status}: removed`;
        continue;
      }
      const [old, now] = [answerOf(previous, answer), answerOf(next, successor)];
      yield* compare(`${at} ${status} headers`, old.headers, now.headers, answers);
      yield* compareContent(`${at} ${status}`, answers, old.content, now.content);
    }
    const frames = before["x-frames"];
    if (!frames) return;
    yield* compare(`${at} client frames`, frames.client, after["x-frames"]?.client ?? false, asks);
    yield* compare(`${at} server frames`, frames.server, after["x-frames"]?.server ?? false, answers);
  }

  function* compareSection(section: "paths" | "webhooks", directions: [Direction, Direction]) {
    for (const [path, methods] of Object.entries(previous[section])) {
      for (const [method, before] of Object.entries(methods)) {
        const [at, after] = [`${method.toUpperCase()} ${path}`, next[section][path]?.[method]];
        yield* after ? compareOperations(at, before, after, directions) : [`${at}: removed`];
      }
    }
  }

  // Generated clients export these names.
  const lostNames = Object.keys(previous.components.schemas).filter((name) => !next.components.schemas[name]);
  return [
    ...new Set([
      ...compareSection("paths", ["input", "output"]),
      // We make a webhook's request, and the client answers it.
      ...compareSection("webhooks", ["output", "input"]),
      ...fixedTypes(next).filter((line) => !fixedTypes(previous).includes(line)),
      ...lostNames.map((name) => `${name}: removed`),
    ]),
  ];
}
