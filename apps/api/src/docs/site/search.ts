import { escapeHtml, type Page } from "./page.ts";

const MAX_RESULTS = 20;
const EXCERPT = 200;

interface Section {
  href: string;
  title: string;
  /** Still escaped, as it was in its page. */
  text: string;
}

const plain = (html: string) =>
  html
    .replace(/<\/?(?:span|code|a|em|strong)\b[^>]*>/g, "")
    .replace(/<[^>]*>/g, " ")
    .replace(/\s+/g, " ")
    .trim();

function sectionsOf({ href, title, html }: Page): Section[] {
  return html.split(/(?=<h[23] id=")/).map((part) => {
    const [heading = "", id, name = ""] = /^<h[23] id="([^"]*)"[^>]*>(.*?)<\/h[23]>/s.exec(part) ?? [];
    const text = plain(part.slice(heading.length));
    return id
      ? { href: `${href}#${id}`, title: `${escapeHtml(title)}: ${plain(name)}`, text }
      : { href, title: escapeHtml(title), text };
  });
}

/** Gives the page of results for what was typed: the sections that have every word, best first. */
export function createSearch(pages: Page[]): (typed: string) => Page {
  const sections = pages.flatMap(sectionsOf);
  return (typed) => {
    const words =
      typed
        .toLowerCase()
        .match(/[\p{L}\p{N}_]+/gu)
        ?.slice(0, 10) ?? [];
    const scored = sections.flatMap((section) => {
      const [title, text] = [section.title.toLowerCase(), section.text.toLowerCase()];
      const scores = words.map((word) => (title.includes(word) ? 10 : 0) + Math.min(5, text.split(word).length - 1));
      return scores.length > 0 && !scores.includes(0) ? { section, score: scores.reduce((sum, it) => sum + it) } : [];
    });
    const results = scored
      .sort((a, b) => b.score - a.score)
      .slice(0, MAX_RESULTS)
      .map(
        ({ section }) =>
          `<li><a href="${section.href}">${section.title}</a><p>${excerpt(section.text, words[0])}</p></li>`,
      );
    const found =
      results.length > 0 ? `<ul class="results">${results.join("")}</ul>` : "<p>No page has all of these words.</p>";
    return { href: "/docs/search", title: "Search", typed, html: `<h1>Search for “${escapeHtml(typed)}”</h1>${found}` };
  };
}

/** Whole words only, so that no escaped character is cut in two. */
function excerpt(text: string, word = ""): string {
  const start = text.lastIndexOf(" ", Math.max(0, text.toLowerCase().indexOf(word) - EXCERPT / 4)) + 1;
  const end = text.indexOf(" ", start + EXCERPT);
  return `${start > 0 ? "… " : ""}${end < 0 ? text.slice(start) : `${text.slice(start, end)} …`}`;
}
