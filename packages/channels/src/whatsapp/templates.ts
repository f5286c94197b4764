import { errors } from "@switchboard/shared/contract/errors";
import { storable } from "@switchboard/shared/contract/json";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { TemplateCategory, type TemplateDraft } from "@switchboard/shared/contract/templates";
import type { Submitted } from "../channel.ts";
import type { VendorTemplate } from "../news.ts";
import type { NumberCredentials } from "./credentials.ts";
import { toActionOutcome } from "./failures.ts";
import { FOREIGN_ANSWER, type GraphApi, type GraphFailure } from "./graph-api.ts";
import { writeDraft } from "./template-draft.ts";
import { readStanding } from "./template-shapes.ts";
import { listOf } from "./webhook.ts";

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
    buttons?: { type?: string; text?: string; url?: string; phone_number?: string }[];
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
  if (!answer.result.id) return toActionOutcome(FOREIGN_ANSWER);
  return { kind: "submitted", template: { ...draft, ...readDecided(answer.result, draft.category) } };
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
    templates.push(...storable(data).map(readListed));
    if (!paging?.next) return templates;
    if (!paging.cursors?.after) return undefined;
    query.after = paging.cursors.after;
  }
  return undefined;
}

/** Meta may put a template in another category than was asked for. */
function readDecided({ id, status, rejected_reason, category }: Listed, asked: TemplateDraft["category"]) {
  return {
    vendorId: String(id),
    category: TemplateCategory.options.find((it) => it === category?.toLowerCase()) ?? asked,
    ...(readStanding(status, rejected_reason) ?? { status: "pending" as const }),
  };
}

function readListed(listed: Listed): VendorTemplate {
  const components = listOf(listed.components).map(({ type, format, text, buttons }) => ({
    type: type?.toLowerCase(),
    format: format?.toLowerCase(),
    text,
    buttons: buttons?.map(({ type, text = "", url, phone_number }) => ({
      type: type?.toLowerCase(),
      text,
      url,
      phone: phone_number,
    })),
  }));
  return { name: listed.name, language: listed.language, components, ...readDecided(listed, "utility") };
}
