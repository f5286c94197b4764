import type { Content } from "./content.ts";
import type { Template } from "./templates.ts";

type TemplateContent = Extract<Content, { type: "template" }>;

const words = (...parts: (string | undefined)[]) => parts.filter(Boolean).join(" ");
const tag = (what: string, name?: string) => `[${name ? `${what}: ${name}` : what}]`;

/** Any content as words, for a model's context. A template needs its `components` to read as the person saw it. */
export function readableText(content: Content, components?: Template["components"]): string {
  switch (content.type) {
    case "text":
      return content.text;
    case "button_reply":
      return content.label;
    case "buttons":
      return `${content.text}\n${content.buttons.map(({ label }) => tag(label)).join(" ")}`;
    case "media":
      return words(tag(content.kind ?? "file", content.filename), content.caption);
    case "voice":
      return words(content.transcript || tag("voice message"), content.caption);
    case "file_blocked":
      return words(tag("file that was not kept", content.filename), content.caption);
    case "reaction":
      return tag(content.emoji ? "reaction" : "reaction removed", content.emoji);
    case "template":
      return templateText(content, components);
  }
}

function templateText({ name, parameters = {} }: TemplateContent, components: Template["components"] = []): string {
  const lines = components.map(({ type = "body", text = "", buttons = [] }) => {
    const values = type.toLowerCase() === "header" ? parameters.header : parameters.body;
    return words(fillIn(text, values), ...buttons.map((button) => tag(button.text)));
  });
  return lines.filter(Boolean).join("\n") || words(tag("template", name), ...(parameters.body ?? []));
}

/** Numbered variables take their values by number, and named ones in the order of their first use. */
function fillIn(text: string, values: string[] = []): string {
  const variable = /\{\{\s*(\w+)\s*\}\}/g;
  const names = [...new Set([...text.matchAll(variable)].map(([, name]) => name))];
  return text.replace(variable, (whole, name) => values[/^\d+$/.test(name) ? name - 1 : names.indexOf(name)] ?? whole);
}
