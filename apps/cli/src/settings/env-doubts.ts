import { SETTING_NAMES } from "@switchboard/channels/settings";

/** What a `.env` most likely does not say as its writer meant. Other programs' lines are theirs, and no value is repeated. */
export function doubtsAbout(text: string, parsed: Record<string, string>): string[] {
  const doubts = text.includes("\0") ? [".env mixes encodings, so some lines are not read: save it as UTF-8."] : [];
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const [, name = "", rest = ""] = /^\s*(?:(?:export|set|setx)\s+|\$env:)?(\w+)(.*)$/i.exec(line) ?? [];
    const doubt = SETTING_NAMES.includes(name) && rest.trim() && doubtAbout(name, rest, parsed[name]);
    if (doubt) doubts.push(`Line ${index + 1} of .env: ${name} ${doubt}.`);
  }
  return doubts;
}

function doubtAbout(name: string, rest: string, value: string | undefined): string | undefined {
  if (value === undefined) return `is not read: write it as ${name}=value`;
  const typed = rest.replace(/^\s*[=:]\s*/, "");
  if (/^["']/.test(value)) return "has a quote that is not closed";
  if (/^[^"'`#][^#]*(?<=\S)#/.test(typed)) return "is cut off at its #: put the value in quotes";
  if (!typed.startsWith("'") && /\$[{(]/.test(value))
    return "is taken as typed, with nothing expanded: write the value out";
  if (value.includes("\uFFFD")) return "has characters that cannot be read: save the file as UTF-8";
  return undefined;
}
