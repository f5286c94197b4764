import { readFileSync } from "node:fs";
import { projectPath } from "@switchboard/shared/util/project-path";
import { buildOpenApi } from "../openapi.ts";
import { layout, type Menu } from "./layout.ts";
import { llmsFull, llmsIndex, withFullLinks } from "./llms.ts";
import { readManual, readSections, splitErrors } from "./manual.ts";
import { renderPage } from "./markdown.ts";
import type { Page } from "./page.ts";
import { referencePages } from "./reference.ts";
import { createSearch } from "./search.ts";

interface File {
  status?: number;
  type: string;
  body: string | Buffer;
}

/** Gives what is at a path. A path is only ever looked up, never read from disk. */
export type Site = (path: string, typed?: string) => File;

const NOT_FOUND = "# No such page\n\nTry the [overview](/docs) or the [API reference](/docs/reference).";

const render = (sources: Map<string, string>) => [...sources].map(([href, source]) => renderPage(href, source));
const asset = (name: string) => readFileSync(projectPath("docs", "assets", name));

export function buildSite(baseUrl: string, root: string): Site {
  const document = buildOpenApi(baseUrl);
  const sources = readManual(baseUrl);
  const manual = render(sources);
  const reference = referencePages(document);
  const errors = render(splitErrors(sources.get("/docs/errors") ?? ""));
  const sections = readSections(sources);
  const menu: Menu = {};
  for (const [index, { name, pages }] of sections.entries()) {
    menu[name] = [
      ...(index === 0 ? [{ href: "/docs", title: "Overview" }] : []),
      ...pages.flatMap(({ href }) => manual.filter((it) => it.href === href)),
    ];
    if (name === "Reference") menu["API reference"] = reference;
  }
  const toFile = (page: Page) => ({
    type: "text/html",
    body: layout(page, menu).replace(/ (href|src|action)="\//g, (_, attribute) => ` ${attribute}="${root}/`),
  });

  const files = new Map<string, File>([
    ...[...manual, ...reference, ...errors].map((page) => [page.href, toFile(page)] as const),
    ["/docs/style.css", { type: "text/css", body: asset("style.css") }],
    ["/docs/icon.svg", { type: "image/svg+xml", body: asset("icon.svg") }],
    ["/docs/dashboard.png", { type: "image/png", body: asset("dashboard.png") }],
    ["/openapi.json", { type: "application/json", body: JSON.stringify(document) }],
    ["/llms.txt", { type: "text/plain", body: llmsIndex(document, sections) }],
    ["/llms-full.txt", { type: "text/plain", body: llmsFull(document, sections, sources) }],
    ...[...sources].map(
      ([href, source]) => [`${href}.md`, { type: "text/plain", body: withFullLinks(source, baseUrl) }] as const,
    ),
  ]);
  const notFound = { ...toFile(renderPage("", NOT_FOUND)), status: 404 };
  const search = createSearch([...manual, ...reference]);
  return (path, typed = "") =>
    path === "/docs/search" ? toFile(search(typed.slice(0, 200))) : (files.get(path) ?? notFound);
}
