import { errors } from "@switchboard/shared/contract/errors";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { TemplateCategory, type TemplateDraft } from "@switchboard/shared/contract/templates";
import type { Submitted } from "../channel.ts";
import type { VendorTemplate } from "../news.ts";
import { amountOf, listOf, maybeIdOf, textOf } from "../untrusted.ts";
import type { NumberCredentials } from "./credentials.ts";
import { toActionOutcome } from "./failures.ts";
import { FOREIGN_ANSWER, type GraphApi, type GraphFailure } from "./graph-api.ts";
import { writeDraft } from "./template-draft.ts";
import { readStanding } from "./template-shapes.ts";

type ListedButton = { type?: string; text?: string; url?: string; phone_number?: string };

interface Listed {
  id?: string;
  name: string;
  language: string;
  status?: string;
  category?: string;
  rejected_reason?: string;
  components?: {
    type?: string;
    format?: string;
    text?: string;
    buttons?: ListedButton[];
  }[];
}

interface Page {
  data?: Listed[];
  paging?: { next?: string; cursors?: { after?: string } };
}

const FIELDS = "id,name,language,status,category,components,rejected_reason";
/** An account holds at most 6,000 templates. */
const MAX_PAGES = 300;

export async function submitTemplate(
  api: GraphApi,
  number: NumberCredentials,
  draft: TemplateDraft,
  signal: AbortSignal,
): Promise<Submitted> {
  let body: object;
  try {
    body = writeDraft(draft);
  } catch (error) {
    if (error instanceof ServiceError) return { kind: "refused", refusal: error.refusal };
    throw error;
  }
  const answer = await api.call<Listed>(number, {
    path: [number.business_account_id, "message_templates"],
    body,
    signal,
  });
  if (answer.kind !== "ok") return notSubmitted(answer);
  const decided = readDecided(answer.result, draft.category);
  return decided ? { kind: "submitted", template: { ...draft, ...decided } } : toActionOutcome(FOREIGN_ANSWER);
}

function notSubmitted(failure: GraphFailure): Submitted {
  const outcome = toActionOutcome(failure);
  if (outcome.kind !== "refused" || failure.kind !== "error") return outcome;
  const { description } = failure;
  const param = /already|exists|being deleted/i.test(description)
    ? "name"
    : /language/i.test(description)
      ? "language"
      : "components";
  const { refusal } = errors.invalid(param, `was refused by WhatsApp: ${description.replace(/\.$/, "")}`);
  return { kind: "refused", refusal };
}

/** Every template of the account, or nothing: one missing from a part of the list would be taken for deleted. */
export async function listTemplates(api: GraphApi, number: NumberCredentials, signal: AbortSignal) {
  const templates: VendorTemplate[] = [];
  const query: Record<string, string> = { fields: FIELDS, limit: "100" };
  for (let page = 0; page < MAX_PAGES; page++) {
    const answer = await api.call<Page>(number, {
      path: [number.business_account_id, "message_templates"],
      query,
      signal,
    });
    if (answer.kind !== "ok" || !Array.isArray(answer.result.data)) return undefined;
    const { data, paging } = answer.result;
    const read = data.map(readListed);
    if (!read.every((it) => it !== undefined)) return undefined;
    templates.push(...read);
    if (!paging?.next) return templates;
    const after = textOf(paging.cursors?.after);
    if (!after || after === query.after) return undefined;
    query.after = after;
  }
  return undefined;
}

const lowerCase = (value: unknown) => textOf(value)?.toLowerCase();

/** Meta may put a template in another category than was asked for. */
function readDecided({ id, status, rejected_reason, category }: Listed, asked: TemplateDraft["category"]) {
  const vendorId = maybeIdOf(id) ?? amountOf(id)?.toString();
  if (!vendorId) return undefined;
  return {
    vendorId,
    category: TemplateCategory.options.find((it) => it === lowerCase(category)) ?? asked,
    ...(readStanding(status, rejected_reason) ?? { status: "pending" as const }),
  };
}

function readListed(listed: Listed | null): VendorTemplate | undefined {
  const [name, language] = [maybeIdOf(listed?.name), maybeIdOf(listed?.language)];
  const decided = listed && readDecided(listed, "utility");
  if (!name || !language || !decided) return undefined;
  const components = listOf(listed.components).map((component) => ({
    type: lowerCase(component?.type),
    format: lowerCase(component?.format),
    text: textOf(component?.text),
    buttons: Array.isArray(component?.buttons) ? component.buttons.map(readButton) : undefined,
  }));
  return { name, language, components, ...decided };
}

const readButton = (button: ListedButton | null) => ({
  type: lowerCase(button?.type),
  text: textOf(button?.text) ?? "",
  url: textOf(button?.url),
  phone: textOf(button?.phone_number),
});
