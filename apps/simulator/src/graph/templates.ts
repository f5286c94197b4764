import * as v from "valibot";
import { GraphError, parseParams } from "./errors.ts";
import type { Graph } from "./graph.ts";
import { type BusinessNumber, newObjectId, type Template } from "./model.ts";
import { notifyAccount } from "./notifications.ts";
import { readDraft } from "./template-rules.ts";

const MAX_TEMPLATES = 250;
const MAX_PER_HOUR = 100;

const listQuery = v.looseObject({
  limit: v.optional(v.pipe(v.string(), v.regex(/^[1-9]\d*$/, "must be a positive number")), "25"),
  after: v.optional(v.string()),
  name: v.optional(v.string()),
  status: v.optional(v.string()),
  fields: v.optional(v.string()),
});

export function createTemplate(graph: Graph, number: BusinessNumber, params: unknown) {
  const draft = readDraft(params);
  const templates = graph.templates(number);
  const all = templates.all();
  const createdMs = graph.world.now();
  if (all.some(({ name, language }) => name === draft.name && language === draft.language)) {
    throw new GraphError(100, `The template ${draft.name} already has content in ${draft.language}.`);
  }
  if (all.length >= MAX_TEMPLATES) throw new GraphError(100, `An account can have ${MAX_TEMPLATES} templates.`);
  if (number.rate_limits && all.filter((each) => each.createdMs > createdMs - 3_600_000).length >= MAX_PER_HOUR) {
    throw new GraphError(80007, `An account can create ${MAX_PER_HOUR} templates an hour.`);
  }
  const id = newObjectId();
  const { status, category } = templates.set(id, {
    ...draft,
    id,
    status: "PENDING",
    rejected_reason: "NONE",
    createdMs,
  });
  return { id, status, category };
}

export function listTemplates(graph: Graph, number: BusinessNumber, params: unknown, url: URL) {
  const { limit, after, name = "", status, fields } = parseParams(listQuery, params);
  const matching = graph
    .templates(number)
    .all()
    .filter((each) => each.name.includes(name) && each.status === (status ?? each.status));
  const start = after === undefined ? 0 : matching.findIndex((each) => cursorOf(each) === after) + 1;
  if (after !== undefined && start === 0) throw new GraphError(100, "The after cursor is not valid.");
  const page = matching.slice(start, start + Math.min(Number(limit), number.page_size));
  const [first, last] = [page[0], page.at(-1)];
  if (!first || !last) return { data: [] };
  const next = new URL(url);
  next.searchParams.set("after", cursorOf(last));
  return {
    data: page.map((template) => templateView(template, fields)),
    // The last page has cursors too: only `next` says that there is more.
    paging: {
      cursors: { before: cursorOf(first), after: cursorOf(last) },
      next: last === matching.at(-1) ? undefined : next.href,
    },
  };
}

export function deleteTemplate(graph: Graph, number: BusinessNumber, params: unknown) {
  const { name } = parseParams(v.object({ name: v.string() }), params);
  const doomed = named(graph, number, name);
  if (doomed.length === 0) throw new GraphError(100, `No template is named ${name}.`);
  for (const { id } of doomed) graph.templates(number).delete(id);
  return { success: true };
}

export function named(graph: Graph, number: BusinessNumber, name: string): Template[] {
  return graph
    .templates(number)
    .all()
    .filter((each) => each.name === name);
}

/** What Meta's review does. */
export async function decide(graph: Graph, number: BusinessNumber, template: Template, event: string, reason = "NONE") {
  // A flagged template is only warned, and can still be sent.
  const status = event === "REINSTATED" || event === "FLAGGED" ? "APPROVED" : event;
  const rejected_reason = event === "REJECTED" ? reason : "NONE";
  const decided = graph.templates(number).set(template.id, { ...template, status, rejected_reason });
  await notifyAccount(graph, number, "message_template_status_update", {
    event,
    // A number here, though a string everywhere else.
    message_template_id: Number(template.id),
    message_template_name: template.name,
    message_template_language: template.language,
    reason,
  });
  return templateView(decided);
}

/** `rejected_reason` comes only when asked for. */
function templateView({ createdMs: _, ...template }: Template, fields?: string) {
  const wanted = (fields ?? "name,language,category,status,parameter_format,components").split(",");
  return Object.fromEntries(Object.entries(template).filter(([key]) => key === "id" || wanted.includes(key)));
}

const cursorOf = ({ id }: Template) => Buffer.from(id).toString("base64url");
