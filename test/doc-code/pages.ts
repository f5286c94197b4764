import { readdirSync, readFileSync } from "node:fs";
import { projectPath } from "@switchboard/shared/util/project-path";
import MarkdownIt from "markdown-it";

export const filesIn = (folder, ending) =>
  readdirSync(projectPath(folder), { recursive: true })
    .filter((name) => name.endsWith(ending) && !name.includes("node_modules"))
    .map((name) => `${folder}/${name}`);

export const read = (file) => readFileSync(projectPath(file), "utf8");

/** The code blocks of a page, and as the language `inline` its code spans. */
export function codeOf(page, markdown = read(page)) {
  let line = 0;
  return new MarkdownIt().parse(markdown, {}).flatMap(({ type, info, content, map, children }) => {
    line = map ? map[0] + 1 : line;
    const where = { page, line, place: `${page}:${line}` };
    if (type === "fence" || type === "code_block") return { ...where, language: info.trim(), code: content };
    const spans = children?.filter((child) => child.type === "code_inline") ?? [];
    return spans.map((span) => ({ ...where, language: "inline", code: span.content }));
  });
}

export const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  "CHANGELOG.md",
  ...filesIn("packages", "README.md"),
  ...filesIn("docs", ".md"),
  ...filesIn("examples", ".md"),
];
