import { readdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { projectPath } from "@switchboard/shared/util/project-path";

export interface Section {
  name: string;
  pages: { href: string; title: string; covers: string }[];
}

/** The groups of pages, as the README's tables list them. The menu and both files for coding agents follow those. */
export function readSections(manual: Map<string, string>): Section[] {
  const [, tables = ""] = (manual.get("/docs") ?? "").split("\n## Documentation\n");
  return tables
    .split("\n### ")
    .slice(1)
    .map((table) => ({
      name: table.slice(0, table.indexOf("\n")),
      pages: Array.from(
        table.matchAll(/^\| \[(.+?)\]\((\S+)\) +\| (.+?) +\|$/gm),
        ([, title = "", href = "", covers = ""]) => ({ href, title, covers }),
      ),
    }));
}

const hrefOf = (file: string) => (file.endsWith("README.md") ? "/docs" : `/docs/${basename(file, ".md")}`);

/** Each page's markdown by its path here, with links and examples that point at this service. */
export function readManual(baseUrl: string): Map<string, string> {
  const pages = readdirSync(projectPath("docs")).filter((name) => name.endsWith(".md"));
  return new Map(
    ["README.md", ...pages.map((name) => `docs/${name}`)].map((file) => [
      hrefOf(file),
      readFileSync(projectPath(file), "utf8")
        .replaceAll("\r\n", "\n")
        .replace(/(?<=\]\()[\w./-]+\.md(?=[#)])/g, hrefOf)
        .replaceAll("](docs/assets/", "](/docs/")
        .replace(/(http:\/\/)?localhost:8080/g, () => baseUrl),
    ]),
  );
}

/** The page that each `doc_url` opens: one section of the page on errors. */
export function splitErrors(source: string): Map<string, string> {
  return new Map(
    [...source.matchAll(/^## `(\w+)`\n(.*?)(?=^## |$(?!\n))/gms)].map(([, type, text]) => [
      `/docs/errors/${type}`,
      `# \`${type}\`\n${text}\n\n[All errors, and the fields that they share](/docs/errors)`,
    ]),
  );
}
