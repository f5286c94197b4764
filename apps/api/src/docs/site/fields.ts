import { type JsonSchema, nameOf, withoutNull } from "../json-schema.ts";
import { idPrefix } from "./examples.ts";
import { renderInline } from "./markdown.ts";
import { escapeHtml } from "./page.ts";

const code = (value: unknown) => `<code>${escapeHtml(String(value))}</code>`;

const BOUNDS: Record<string, string> = {
  minimum: "at least #",
  maximum: "at most #",
  maxLength: "up to # characters",
  maxItems: "up to # items",
  default: "by default #",
};

export function renderType(given: JsonSchema): string {
  const schema = withoutNull(given);
  const name = nameOf(schema);
  if (name) return `<a href="/docs/reference/schemas#${name}">${name}</a>`;
  const options = schema.oneOf ?? schema.anyOf;
  if (options) return [...new Set(options.map(renderType))].join(" or ");
  if (schema.const !== undefined) return code(schema.const);
  if (schema.items) return `list of ${renderType(schema.items)}`;
  const prefix = idPrefix(schema);
  if (prefix) return `${prefix}… id`;
  return schema.format === "date-time" ? "timestamp" : (schema.type ?? "any");
}

export function renderField(name: string, given: JsonSchema, required: boolean): string {
  const schema = withoutNull(given);
  const bounds = Object.entries(BOUNDS)
    .filter(([keyword]) => schema[keyword] !== undefined)
    .map(([keyword, words]) => `, ${words.replace("#", escapeHtml(String(schema[keyword])))}`);
  const inner = schema.items ?? schema;
  const children = inner.properties ? renderFields(inner) : "";
  return `<div class="field">
    <div class="signature"><b>${escapeHtml(name)}</b> <span>${renderType(schema)}${bounds.join("")}</span>
    ${required ? "" : "<i>optional</i>"}</div>
    ${schema.description ? `<p>${renderInline(schema.description)}</p>` : ""}${renderValues(inner)}
    ${children && `<details><summary>Fields</summary>${children}</details>`}</div>`;
}

const renderValues = (schema: JsonSchema) => (schema.enum ? `<p>One of ${schema.enum.map(code).join(" ")}</p>` : "");

/** An object's fields. Of a union, those of each member that has no name to link to. */
export function renderFields(schema: JsonSchema): string {
  const { properties, required = [] } = schema;
  if (properties) {
    const fields = Object.entries(properties).map(([name, field]) => renderField(name, field, required.includes(name)));
    return fields.join("");
  }
  const options = schema.oneOf ?? schema.anyOf;
  if (options) return options.map(renderFields).join('<p class="or">or</p>');
  return `<div class="field"><div class="signature"><span>${renderType(schema)}</span></div>${renderValues(schema)}</div>`;
}
