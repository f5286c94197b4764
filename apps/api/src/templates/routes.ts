import { TemplateLanguage, TemplateName } from "@switchboard/shared/contract/content";
import { errors } from "@switchboard/shared/contract/errors";
import { idSchema } from "@switchboard/shared/contract/ids";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { Template, TemplateCategory, TemplateComponent } from "@switchboard/shared/contract/templates";
import { fields, maybe } from "@switchboard/shared/contract/validate";
import { append } from "@switchboard/shared/log/append";
import type { Queryable } from "@switchboard/shared/store/database";
import { inScope } from "@switchboard/shared/store/scope";
import { flagSender } from "@switchboard/shared/store/sender-status";
import { mirrorTemplate, type TemplateRow, templateChanged, toTemplate } from "@switchboard/shared/store/templates";
import * as v from "valibot";
import { mapPage, pageFields, pageOf, readPage } from "../http/paging.ts";
import { route } from "../http/route.ts";
import { getSender } from "../senders/queries.ts";

const createTemplate = route({
  route: "POST /v1/templates",
  name: "createTemplate",
  summary: "Submit a WhatsApp template for review. A sender of any other channel is refused with 422",
  body: fields({
    sender: idSchema("snd"),
    name: TemplateName,
    language: TemplateLanguage,
    category: maybe(TemplateCategory),
    components: v.pipe(v.array(TemplateComponent), v.minLength(1), v.maxLength(10)),
  }),
  status: 201,
  answer: Template,
  async handle({ runtime, channels, caller: { scope }, body, signal, commit }) {
    const sender = await getSender(runtime.sql, scope, body.sender, "sender");
    const { submitTemplate } = channels.get(sender.channel);
    if (!submitTemplate) {
      throw errors.unsupportedContent(
        "sender",
        `A ${sender.channel} sender has no templates.`,
        "Send ordinary content instead.",
      );
    }
    if (sender.status !== "active") throw errors.senderInactive(sender.status, { sender: sender.id });

    const { name, language, category = "utility", components } = body;
    const find = (sql: Queryable) =>
      sql<
        TemplateRow[]
      >`select * from templates where sender_id = ${sender.id} and name = ${name} and language = ${language}`;
    if ((await find(runtime.sql)).some(({ status }) => status !== "disabled")) {
      throw errors.invalid("name", "is taken by another template of this sender in that language", "Use another name.");
    }
    const draft = { name, language, category, components };
    const answer = await submitTemplate(runtime.vault.open(sender.credentials), draft, signal());
    if (answer.kind === "refused") throw new ServiceError(answer.refusal);
    if (answer.kind === "unavailable") throw errors.channelUnreachable(answer.reason, answer.waitMs);
    if (answer.kind === "unauthorized") {
      await flagSender(runtime, channels, sender.id, sender.credentials, answer.reason);
      throw errors.senderInactive("flagged", { sender: sender.id });
    }

    return commit(async (tx) => {
      await tx.sql`select from senders where id = ${sender.id} for no key update`;
      // The vendor may decide at once, and a poller may have heard so first. The app still gets its event.
      const mirrored = (await find(tx.sql)).find(({ vendor_id }) => vendor_id === answer.template.vendorId);
      const row = mirrored ?? (await mirrorTemplate(tx, scope.app_id, sender.id, answer.template));
      if (row.status !== "pending") await append(tx, [templateChanged(row)]);
      return toTemplate({ ...row, status: "pending" });
    });
  },
});

const listTemplates = route({
  route: "GET /v1/templates",
  name: "listTemplates",
  summary: "The templates of the app's WhatsApp senders, newest first",
  query: v.object({ ...pageFields, sender: v.optional(idSchema("snd")) }),
  answer: pageOf(Template),
  async handle({ runtime: { sql }, caller: { scope }, query }) {
    const filter = query.sender && sql`and sender_id = ${query.sender}`;
    return mapPage(
      await readPage<TemplateRow>(sql, { table: "templates", prefix: "tpl", scope, filter }, query),
      toTemplate,
    );
  },
});

const showTemplate = route({
  route: "GET /v1/templates/{id}",
  name: "getTemplate",
  summary: "One template",
  answer: Template,
  async handle({ runtime: { sql }, caller: { scope }, id }) {
    const [row] = await sql<TemplateRow[]>`select * from templates where id = ${id} and ${inScope(sql, scope)}`;
    if (!row) throw errors.notFound("template");
    return toTemplate(row);
  },
});

export const templateRoutes = [createTemplate, listTemplates, showTemplate];
