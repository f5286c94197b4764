import { type Answer, type Content, type OpenApi, type Operation, type Operations, resolve } from "../document.ts";
import { type JsonSchema, nameOf } from "../json-schema.ts";
import { curlFor, exampleOf, parametersOf } from "./examples.ts";
import { renderField, renderFields, renderType } from "./fields.ts";
import { highlight } from "./highlight.ts";
import { renderInline } from "./markdown.ts";
import { type Page, slug } from "./page.ts";

export interface Entry {
  method: string;
  /** Absent for a request that the service makes. */
  path?: string;
  operation: Operation;
}

export function entriesOf({ paths, webhooks }: OpenApi): Entry[] {
  const list = (operations: Operations) =>
    Object.entries(operations).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]) => ({ method: method.toUpperCase(), path, operation })),
    );
  return [...list(paths), ...list(webhooks).map((entry) => ({ ...entry, path: undefined }))];
}

export const schemaOf = (content: Content = {}) => Object.values(content)[0]?.schema;

const hrefOf = (tag: string) => `/docs/reference/${slug(tag)}`;
const part = (title: string, html: string | undefined) => (html ? `<h3>${title}</h3>${html}` : "");
const columns = (text: string, samples: string) =>
  `<div class="columns"><div>${text}</div><aside>${samples}</aside></div>`;

const route = ({ method, path = "your endpoint" }: Entry) =>
  `<span class="route"><b class="${method.toLowerCase()}">${method}</b> ${path}</span>`;

const sample = (caption: string, code: string, language: string) =>
  `<figure><figcaption>${caption}</figcaption><pre><code>${highlight(code, language)}</code></pre></figure>`;

function jsonSample(document: OpenApi, caption: string, schema?: JsonSchema, prefer?: string[]): string {
  return schema ? sample(caption, JSON.stringify(exampleOf(document, schema, prefer), null, 2), "json") : "";
}

function renderOperation(document: OpenApi, entry: Entry): string {
  const { method, path, operation } = entry;
  const { operationId, summary, description, security, "x-frames": frames } = operation;
  const parameters = (place: string) =>
    parametersOf(document, operation)
      .filter((parameter) => parameter.in === place)
      .map(({ name, schema, description, required }) => renderField(name, { ...schema, description }, !!required))
      .join("");
  const body = schemaOf(operation.requestBody?.content);
  const answers = Object.entries(operation.responses).map(([status, given]) => {
    const { description, content } = resolve<Answer>(document, given);
    return { status, description, schema: schemaOf(content), isError: "$ref" in given };
  });
  const successes = answers.filter(({ isError }) => !isError);
  const [{ status, schema } = { status: "", schema: undefined }] = successes;
  const list = (rows: typeof answers) =>
    rows.map((row) => `<p class="status"><b>${row.status}</b> ${renderInline(row.description)}</p>`).join("");
  const errors = list(answers.filter(({ isError }) => isError));

  const text = [
    `<p>${renderInline(description)}${security && path ? " It needs no key." : ""}</p>`,
    part("Query", parameters("query")),
    part("Body", body && renderFields(body)),
    part("Headers", parameters("header")),
    part("Frames", frames && `<p>You get ${renderType(frames.server)}, and may send ${renderType(frames.client)}.</p>`),
    part("Answer", list(successes) + (schema ? renderFields(schema) : "")),
    errors && `<details><summary>Errors</summary>${errors}</details>`,
  ];
  const request = path
    ? sample("Request", curlFor(document, method, path, operation), "sh")
    : jsonSample(document, "Request", body);
  const samples = frames
    ? jsonSample(document, "You send", frames.client) + jsonSample(document, "You get", frames.server)
    : request + jsonSample(document, `Answer ${status}`, schema, status === "202" ? ["out", "queued"] : []);
  return `<section><h2 id="${operationId}">${summary}</h2>${route(entry)}${columns(text.join(""), samples)}</section>`;
}

function schemasPage(document: OpenApi): Page {
  const schemas = Object.entries(document.components.schemas);
  const variants = schemas.flatMap(([, { oneOf = [] }]) => oneOf.map(nameOf));
  const sections = schemas.map(([name, schema]) => {
    const fields = schema.discriminator ? `<p>By <code>type</code>: ${renderType(schema)}.</p>` : renderFields(schema);
    const samples = schema.discriminator ? "" : jsonSample(document, "Example", schema);
    return `<section><h2 id="${name}">${name}</h2>${columns(`<p>${renderInline(schema.description)}</p>${fields}`, samples)}</section>`;
  });
  return {
    href: hrefOf("Schemas"),
    title: "Schemas",
    wide: true,
    sections: schemas.filter(([name]) => !variants.includes(name)).map(([title]) => ({ title, href: `#${title}` })),
    html: `<h1>Schemas</h1>${sections.join("")}`,
  };
}

/** An index, a page for each group of routes, and one for the named schemas. */
export function referencePages(document: OpenApi): Page[] {
  const entries = entriesOf(document);
  const groups = document.tags.map(({ name }) => ({
    title: name,
    href: hrefOf(name),
    members: entries.filter(({ operation }) => operation.tags.includes(name)),
  }));
  const index = groups.map(({ title, href, members }) => {
    const links = members.map(
      (entry) =>
        `<a class="entry" href="${href}#${entry.operation.operationId}">${route(entry)}${entry.operation.summary}</a>`,
    );
    return `<h2>${title}</h2><div class="routes">${links.join("")}</div>`;
  });
  const lead = renderInline(
    `Version \`${document.info.version}\`, at \`${document.servers[0].url}\`. [API basics](/docs/api) covers what ` +
      "all routes share, and [openapi.json](/openapi.json) is this reference for programs.",
  );
  return [
    { href: "/docs/reference", title: "All routes", html: `<h1>API reference</h1><p>${lead}</p>${index.join("")}` },
    ...groups.map(({ title, href, members }) => ({
      href,
      title,
      wide: true,
      sections: members.map(({ operation }) => ({ href: `#${operation.operationId}`, title: operation.summary })),
      html: `<h1>${title}</h1>${members.map((entry) => renderOperation(document, entry)).join("")}`,
    })),
    schemasPage(document),
  ];
}
