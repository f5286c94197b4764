import { TemplateLanguage, TemplateName } from "@switchboard/shared/contract/content";
import { errors } from "@switchboard/shared/contract/errors";
import { idSchema } from "@switchboard/shared/contract/ids";
import { Timestamp } from "@switchboard/shared/contract/resources";
import { fields, maybe, text } from "@switchboard/shared/contract/validate";
import * as v from "valibot";
import { PageQuery, pageOf, unknownCursor } from "../http/paging.ts";
import { route } from "../http/route.ts";
import { getSender } from "../senders/queries.ts";

// Templates belong to WhatsApp senders. This service has none, so it has no templates either.

const Category = v.picklist(["marketing", "utility", "authentication"]);
const Button = fields({ type: maybe(text(32)), text: text(1024), url: maybe(text(2048)), phone: maybe(text(32)) });
const Component = fields({
  type: maybe(text(32)),
  format: maybe(text(32)),
  text: maybe(text(1024)),
  buttons: maybe(v.pipe(v.array(Button), v.maxLength(10))),
});

const Template = v.strictObject({
  id: idSchema("tpl"),
  sender: idSchema("snd"),
  name: v.string(),
  language: v.string(),
  category: Category,
  status: v.picklist(["pending", "approved", "rejected", "paused", "disabled"]),
  components: v.array(Component),
  created_at: Timestamp,
  rejection_reason: v.optional(v.string()),
});

const createTemplate = route({
  route: "POST /v1/templates",
  name: "createTemplate",
  summary: "Submit a WhatsApp template for review. A sender of any other channel is refused with 422",
  body: fields({
    sender: idSchema("snd"),
    name: TemplateName,
    language: TemplateLanguage,
    category: maybe(Category),
    components: v.pipe(v.array(Component), v.minLength(1), v.maxLength(10)),
  }),
  status: 201,
  answer: Template,
  async handle({ runtime, caller, body }) {
    const { channel } = await getSender(runtime.sql, caller.scope, body.sender, "sender");
    throw errors.unsupportedContent(
      "sender",
      `A ${channel} sender has no templates.`,
      "Send ordinary content instead.",
    );
  },
});

const listTemplates = route({
  route: "GET /v1/templates",
  name: "listTemplates",
  summary: "The templates of the app's WhatsApp senders",
  query: PageQuery,
  answer: pageOf(Template),
  async handle({ query: { after, before } }) {
    if (after || before) throw unknownCursor(after ? "after" : "before");
    return { data: [], has_more: false };
  },
});

const showTemplate = route({
  route: "GET /v1/templates/{id}",
  name: "getTemplate",
  summary: "One template",
  answer: Template,
  handle: () => Promise.reject(errors.notFound("template")),
});

export const templateRoutes = [createTemplate, listTemplates, showTemplate];
