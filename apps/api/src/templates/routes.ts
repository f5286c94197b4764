import { mapPage } from "@switchboard/core/paging/pages";
import { getSender, lockSenders } from "@switchboard/core/senders/senders";
import { flagSender } from "@switchboard/core/senders/status";
import {
  findTemplates,
  getTemplate,
  mirrorTemplate,
  readTemplatePage,
  templateChanged,
  toTemplate,
} from "@switchboard/core/senders/templates";
import { publish } from "@switchboard/core/webhooks/publish";
import { TemplateLanguage, TemplateName } from "@switchboard/shared/contract/content";
import { errors } from "@switchboard/shared/contract/errors";
import { idSchema } from "@switchboard/shared/contract/ids";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { Template, TemplateCategory, TemplateComponent } from "@switchboard/shared/contract/templates";
import { fields, maybe } from "@switchboard/shared/contract/validate";
import type { Queryable } from "@switchboard/shared/postgres/database";
import * as v from "valibot";
import { pageFields, pageOf } from "../http/paging.ts";
import { route } from "../http/route.ts";

const createTemplate = route({
  route: "POST /v1/templates",
  name: "createTemplate",
  needs: ["manage"],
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
    const find = (sql: Queryable) => findTemplates(sql, sender.id, name, language);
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
      await lockSenders(tx, [sender.id]);
      // The vendor may decide at once, and a poller may have heard so first. The app still gets its event.
      const mirrored = (await find(tx.sql)).find(({ vendor_id }) => vendor_id === answer.template.vendorId);
      const row = mirrored ?? (await mirrorTemplate(tx, scope.app_id, sender.id, answer.template));
      if (row.status !== "pending") publish(tx, [templateChanged(row)]);
      return toTemplate({ ...row, status: "pending" });
    });
  },
});

const listTemplates = route({
  route: "GET /v1/templates",
  name: "listTemplates",
  needs: ["read"],
  summary: "The templates of the app's WhatsApp senders, newest first",
  query: v.object({ ...pageFields, sender: v.optional(idSchema("snd")) }),
  answer: pageOf(Template),
  async handle({ runtime: { sql }, caller: { scope }, query }) {
    return mapPage(await readTemplatePage(sql, scope, query), toTemplate);
  },
});

const showTemplate = route({
  route: "GET /v1/templates/{id}",
  name: "getTemplate",
  needs: ["read"],
  summary: "One template",
  answer: Template,
  async handle({ runtime: { sql }, caller: { scope }, id }) {
    return toTemplate(await getTemplate(sql, scope, id));
  },
});

export const templateRoutes = [createTemplate, listTemplates, showTemplate];
