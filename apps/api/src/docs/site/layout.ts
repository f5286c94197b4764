import { API_VERSION } from "@switchboard/shared/contract/limits";
import { escapeHtml, type Link, type Page } from "./page.ts";

export type Menu = Record<string, Link[]>;

const item = ({ href, title }: Link, more = "") => `<a href="${href}"${more}>${escapeHtml(title)}</a>`;

function renderMenu(menu: Menu, page: Page): string {
  const open = (link: Link) =>
    `${item(link, ' aria-current="page"')}<div>${(page.sections ?? []).map((section) => item(section)).join("")}</div>`;
  return Object.entries(menu)
    .map(
      ([name, links]) => `<p>${name}</p>${links.map((it) => (it.href === page.href ? open(it) : item(it))).join("")}`,
    )
    .join("");
}

/** A whole document. It runs no script, so the menu is there twice: as a column, and folded for a phone. */
export function layout(page: Page, menu: Menu): string {
  const links = renderMenu(menu, page);
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${page.href === "/docs" ? "" : `${escapeHtml(page.title)} · `}Switchboard</title>
<link rel="stylesheet" href="/docs/style.css">
<link rel="icon" href="/docs/icon.svg">
</head>
<body>
<a class="skip" href="#content">Skip to content</a>
<header>
<a class="brand" href="/docs">Switchboard</a><span class="version">${API_VERSION}</span>
<form action="/docs/search" role="search"><input type="search" name="q" maxlength="200" aria-label="Search the documentation" placeholder="Search" value="${escapeHtml(page.typed ?? "")}"></form>
<a href="/admin">Dashboard</a><a href="/openapi.json">openapi.json</a><a href="/llms.txt">llms.txt</a>
</header>
<details class="menu"><summary>Menu</summary><nav aria-label="Documentation">${links}</nav></details>
<div class="frame">
<nav aria-label="Documentation">${links}</nav>
<main id="content"${page.wide ? ' class="wide"' : ""}>${page.html}</main>
</div>
</body>
</html>`;
}
