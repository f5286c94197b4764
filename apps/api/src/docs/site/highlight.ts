import { escapeHtml } from "./page.ts";

const TOKENS =
  /(?<comment>(?<=^|\s)(?:#|\/\/) .*)|(?<key>"[^"\n]*"(?=:))|(?<string>"(?:\\.|[^"\\\n])*"|'[^']*'|`[^`]*`)|(?<word>\b(?:true|false|const|import|export|from|function|return|if|await|curl)\b)|[\s\S]/gm;

/** Just enough colour for the shell, JSON and JavaScript of the manual. */
export function highlight(code: string, language: string): string {
  if (!["sh", "json", "js"].includes(language)) return escapeHtml(code);
  const parts = [...code.matchAll(TOKENS)].map(({ 0: text, groups = {} }) => {
    const kind = Object.keys(groups).find((name) => groups[name]);
    return kind ? `<span class="${kind}">${escapeHtml(text)}</span>` : escapeHtml(text);
  });
  return parts.join("");
}
