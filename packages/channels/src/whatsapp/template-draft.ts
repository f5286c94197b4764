import { errors } from "@switchboard/shared/contract/errors";
import type { TemplateDraft } from "@switchboard/shared/contract/templates";
import {
  buttonsOf,
  buttonTypeOf,
  type Component,
  isNumbered,
  type TemplateButton,
  typeOf,
  variablesOf,
} from "./template-shapes.ts";

const MAX_CHARACTERS = { header: 60, body: 1024, footer: 60 };
const MAX_LABEL = 25;

/** A draft as Meta takes it. Throws `invalid_request` for a fault that can be pinned to a field. */
export function writeDraft({ name, language, category, components }: TemplateDraft): object {
  const types = components.map(typeOf);
  if (!types.includes("body")) throw errors.invalid("components", "must have a body");
  const texts = components.flatMap((component, index) => {
    const [type, param] = [typeOf(component), `components.${index}`];
    if (type === "buttons") return [];
    if (types.indexOf(type) < index) {
      throw errors.invalid(`${param}.type`, `makes a second ${type}`, "Give each component its own `type`.");
    }
    return writeText(component, type, param);
  });
  const buttons = components.flatMap(({ buttons = [] }, at) =>
    buttons.map((button, index) => writeButton(button, `components.${at}.buttons.${index}`)),
  );
  const written = [...components.map(({ text }) => text), ...buttonsOf(components).map(({ url }) => url)];
  return {
    name,
    language,
    category: category.toUpperCase(),
    parameter_format: written.flatMap((text) => variablesOf(text)).every(isNumbered) ? undefined : "NAMED",
    components: buttons.length > 0 ? [...texts, { type: "BUTTONS", buttons }] : texts,
  };
}

function writeText({ format = "text", text, examples = [] }: Component, type: string, param: string): object {
  if (type !== "header" && type !== "body" && type !== "footer") {
    throw errors.invalid(`${param}.type`, "must be one of header, body, footer, buttons");
  }
  if (format.toLowerCase() !== "text") {
    throw errors.invalid(`${param}.format`, "must be text", "Make a template with a media header in Meta's console.");
  }
  if (!text?.trim()) throw errors.invalid(`${param}.text`, "is required");
  if (text.length > MAX_CHARACTERS[type]) {
    throw errors.invalid(`${param}.text`, `must have at most ${MAX_CHARACTERS[type]} characters`);
  }
  const example = exampleOf(type, variablesOf(text), examples);
  return { type: type.toUpperCase(), format: type === "header" ? "TEXT" : undefined, text, example };
}

/** Meta reviews no variable without a sample. */
function exampleOf(type: string, variables: string[], examples: string[]): object | undefined {
  if (variables.length === 0) return undefined;
  const values = variables.map((variable, index) => examples[index] || `example ${variable}`);
  if (variables.every(isNumbered)) return { [`${type}_text`]: type === "body" ? [values] : values };
  const named = variables.map((param_name, index) => ({ param_name, example: values[index] }));
  return { [`${type}_text_named_params`]: named };
}

function writeButton(button: TemplateButton, param: string): object {
  const { text, url, phone } = button;
  if (!text.trim() || text.length > MAX_LABEL) {
    throw errors.invalid(`${param}.text`, `must have 1 to ${MAX_LABEL} characters`);
  }
  switch (buttonTypeOf(button)) {
    case "quick_reply":
      return { type: "QUICK_REPLY", text };
    case "url": {
      if (!url) throw errors.invalid(`${param}.url`, "is required");
      const example = variablesOf(url).length > 0 ? [url.replace(/\{\{.*?\}\}/g, "example")] : undefined;
      return { type: "URL", text, url, example };
    }
    case "phone_number":
      if (!phone) throw errors.invalid(`${param}.phone`, "is required");
      return { type: "PHONE_NUMBER", text, phone_number: phone.replace(/[\s().-]/g, "") };
    default:
      throw errors.invalid(`${param}.type`, "must be one of quick_reply, url, phone_number");
  }
}
