import type { SentContent } from "@switchboard/shared/contract/content";
import { errors } from "@switchboard/shared/contract/errors";
import type { Part } from "@switchboard/shared/contract/plan";
import type { PlanResources } from "../channel.ts";
import {
  buttonsOf,
  buttonTypeOf,
  type Component,
  isNumbered,
  type TemplateButton,
  typeOf,
  variablesOf,
} from "./template-shapes.ts";

const PARAM = "content.parameters";
const MEDIA_HEADERS = ["image", "video", "document"];

export function planTemplate(content: Extract<SentContent, { type: "template" }>, resources: PlanResources): Part {
  const { name, language, parameters: given } = content;
  const template = resources.template(name, language);
  const texts = (["header", "body"] as const).flatMap((type) => {
    const component = template.components.find((it) => typeOf(it) === type);
    const parameters = fill(component ?? {}, given?.[type] ?? [], `${PARAM}.${type}`);
    return parameters.length > 0 ? { type, parameters } : [];
  });
  const { components, buttons } = fillButtons(buttonsOf(template.components), given?.buttons ?? [], resources.id);
  const fields = { name, language: { code: language }, components: [...texts, ...components] };
  const marketing = template.category === "marketing" || undefined;
  return { method: "template", fields, buttons: buttons.length > 0 ? buttons : undefined, anytime: true, marketing };
}

function fill({ format = "text", text }: Component, values: string[], param: string): object[] {
  const media = MEDIA_HEADERS.find((type) => type === format.toLowerCase());
  if (media) {
    const [link = ""] = values;
    if (values.length === 1 && /^https?:\/\/\S+$/.test(link)) return [{ type: media, [media]: { link } }];
    throw errors.invalid(param, `must hold one value, the public address of the header's ${media}`);
  }
  const variables = variablesOf(text);
  if (values.length !== variables.length) {
    const wanted = `${variables.length} ${variables.length === 1 ? "value" : "values"}`;
    throw errors.invalid(param, `must hold ${wanted} for this template, not ${values.length}`);
  }
  return variables.map((variable, index) => ({
    ...textParameter(values[index], `${param}.${index}`),
    parameter_name: isNumbered(variable) ? undefined : variable,
  }));
}

function textParameter(text: string | undefined, param: string) {
  if (!text?.trim()) throw errors.invalid(param, "must have a value");
  if (/[\n\r\t]| {5}/.test(text)) {
    throw errors.invalid(param, "must have no line break, no tab and no more than four spaces in a row");
  }
  return { type: "text", text };
}

/** A value ends a link's address, or is the id of a quick reply. There is one per button, or one per open link. */
function fillButtons(all: TemplateButton[], values: string[], message: string) {
  if (values.length > all.length) {
    throw errors.invalid(`${PARAM}.buttons`, `must hold at most one value for each of the ${all.length} buttons`);
  }
  const open = all.filter(({ url }) => variablesOf(url).length > 0);
  const filled = values.length === open.length ? open : all;
  const buttons: NonNullable<Part["buttons"]> = [];
  const components = all.flatMap((button, index) => {
    const place = filled.indexOf(button);
    const about = { type: "button", sub_type: buttonTypeOf(button), index: String(index) };
    if (open.includes(button)) {
      return { ...about, parameters: [textParameter(values[place], `${PARAM}.buttons.${place}`)] as object[] };
    }
    if (about.sub_type !== "quick_reply") return [];
    const key = String(index + 1);
    buttons.push({ key, id: values[place] || button.text, label: button.text });
    return { ...about, parameters: [{ type: "payload", payload: `${message}:${key}` }] };
  });
  return { components, buttons };
}
