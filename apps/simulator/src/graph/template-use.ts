import { GraphError } from "./errors.ts";
import type { Shown, Template } from "./model.ts";
import type { TemplateUse } from "./send-schema.ts";
import { VARIABLE, variablesOf } from "./template-rules.ts";

type Parameters = TemplateUse["components"][number]["parameters"];

const REFUSALS: Record<string, number> = { PAUSED: 132015, DISABLED: 132016 };

/** What the person is shown for a template and its parameters. */
export function fillTemplate(templates: Template[], use: TemplateUse): Shown {
  const template = templates.find(({ name, language }) => name === use.name && language === use.language.code);
  if (template?.status !== "APPROVED") {
    const details = `The template ${use.name} is not approved in ${use.language.code}.`;
    throw new GraphError(REFUSALS[template?.status ?? ""] ?? 132001, details);
  }
  const given = (type: string, index?: number) =>
    use.components.find((each) => each.type === type && (index === undefined || each.index === index))?.parameters ??
    [];
  const partOf = (type: string) => template.components.find((part) => part.type === type);
  const [header, body, footer] = ["header", "body", "footer"].map((type) => {
    const part = partOf(type.toUpperCase());
    return fill(type, part && "text" in part ? part.text : "", given(type), template.parameter_format === "NAMED");
  });
  const part = partOf("BUTTONS");
  const buttons = part?.type === "BUTTONS" ? part.buttons : [];
  for (const { type, sub_type, index = -1 } of use.components) {
    if (type === "button" && buttons[index]?.type.toLowerCase() !== sub_type) {
      throw new GraphError(132018, `The button at index ${index} is not of type ${sub_type}.`);
    }
  }
  return {
    raw: [header, body, footer].filter(Boolean).join("\n\n"),
    tapAs: "button",
    buttons:
      part &&
      buttons.map((button, index) => {
        const parameters = given("button", index);
        if (button.type === "QUICK_REPLY") return { label: button.text, data: parameters[0]?.payload ?? button.text };
        if (button.type === "URL") return { label: button.text, url: fill("button", button.url, parameters, false) };
        return { label: button.text, url: `tel:${button.phone_number}` };
      }),
  };
}

function fill(part: string, text: string, parameters: Parameters, isNamed: boolean): string {
  const names = variablesOf(text);
  if (names.length !== parameters.length) {
    throw new GraphError(
      132000,
      `${part}: ${parameters.length} parameters were given and ${names.length} are expected.`,
    );
  }
  for (const { type, text: value, parameter_name } of parameters) {
    if (type !== "text") throw new GraphError(132012, `${part}: expected TEXT, received ${type.toUpperCase()}.`);
    if (!value) throw new GraphError(131008, `${part}: a parameter of type text has no text.`);
    if (isNamed && !parameter_name) throw new GraphError(100, `${part}: a parameter has no parameter_name.`);
    if (/[\n\t]| {5}/.test(value)) {
      throw new GraphError(132018, "Param text cannot have newlines, tabs or more than 4 consecutive spaces.");
    }
  }
  return text.replace(VARIABLE, (_, name: string) => {
    const parameter = isNamed ? parameters.find((each) => each.parameter_name === name) : parameters[Number(name) - 1];
    if (!parameter?.text) throw new GraphError(132000, `${part}: the parameter ${name} is missing.`);
    return parameter.text;
  });
}
