import { randomBytes, randomInt } from "node:crypto";
import type { FastifyInstance, FastifyRequest } from "fastify";
import * as v from "valibot";
import { RequestError } from "../http/request-error.ts";
import { chosenSender } from "../phones/vendor.ts";
import { anyText, flag, oneOf, readBody, wholeNumber } from "../script/input.ts";
import type { Graph } from "./graph.ts";
import { type BusinessNumber, newObjectId, STATUSES } from "./model.ts";
import { notifyAccount, reportStatus } from "./notifications.ts";
import { decide, named } from "./templates.ts";

/** Above Meta's own 3 MB, so that a receiver's limit can be tried. */
const MAX_DELIVERY_BYTES = 8 * 2 ** 20;

const matching = (pattern: RegExp, message: string) => v.pipe(anyText, v.regex(pattern, message));
const secret = v.optional(matching(/^[!-~]+$/, "must be printable ASCII with no spaces"));

const settings = {
  quality_rating: v.optional(oneOf(["GREEN", "YELLOW", "RED", "NA"])),
  access_token: secret,
  auto_statuses: flag,
  status_order: v.optional(v.array(oneOf(STATUSES), "must be a list")),
  early_statuses: flag,
  duplicates: flag,
  rate_limits: flag,
  page_size: v.optional(wholeNumber(1, 250)),
};
const newNumberFields = {
  ...settings,
  business_account_id: v.optional(matching(/^\d+$/, "must be digits")),
  app_secret: secret,
};
const changeFields = { ...settings, ban_state: v.optional(oneOf(["SCHEDULE_FOR_DISABLE", "DISABLE", "REINSTATE"])) };
const callbackFields = {
  url: v.pipe(matching(/^https?:\/\//i, "must be an http or https URL"), v.url("must be a URL")),
  verify_token: anyText,
};
const decisionFields = {
  event: matching(/^[A-Z_]+$/, "must be an event like APPROVED, REJECTED or PAUSED"),
  reason: v.optional(anyText),
  language: v.optional(anyText),
};
const statusFields = {
  id: anyText,
  status: oneOf(STATUSES),
  code: v.optional(wholeNumber(0, 2 ** 31 - 1)),
  anonymous: flag,
};

/** What a business does in Meta's console, and what Meta does to a business. */
export function addNumberRoutes(app: FastifyInstance, graph: Graph, limitsRates: boolean): void {
  const chosen = ({ params }: FastifyRequest) => chosenSender(graph, (params as { id: string }).id);

  app.get("/numbers", async () => ({ data: graph.senders.all() }));

  app.post("/numbers", async (request, reply) => {
    const number = { ...newNumber(limitsRates), ...readBody(newNumberFields, request.body) };
    reply.code(201);
    return graph.senders.set(number.id, number);
  });

  app.patch("/numbers/:id", async (request) => {
    const changes = readBody(changeFields, request.body);
    const before = chosen(request);
    const number = graph.senders.set(before.id, { ...before, ...changes });
    const { ban_state } = changes;
    if (ban_state) {
      for (const each of graph.numbersOf(number.business_account_id))
        graph.senders.set(each.id, { ...each, ban_state });
      const ban_info = { waba_ban_state: ban_state };
      await notifyAccount(graph, number, "account_update", { event: "DISABLED_UPDATE", ban_info });
    }
    return number;
  });

  app.get("/numbers/:id/webhook", async (request) => graph.webhooks.state(chosen(request)));

  app.post("/numbers/:id/webhook", async (request) => {
    const { url, verify_token } = readBody(callbackFields, request.body);
    const failure = await graph.webhooks.setCallback(chosen(request), url, verify_token);
    if (failure) throw new RequestError(400, `The callback failed the handshake: ${failure}.`);
    return graph.webhooks.state(chosen(request));
  });

  app.post<{ Params: { name: string } }>("/numbers/:id/templates/:name", async (request) => {
    const number = chosen(request);
    const { event, reason, language } = readBody(decisionFields, request.body);
    const found = named(graph, number, request.params.name).filter((each) => !language || each.language === language);
    if (found.length === 0) throw new RequestError(404, "The business account has no such template.");
    return { data: await Promise.all(found.map((template) => decide(graph, number, template, event, reason))) };
  });

  app.post("/numbers/:id/statuses", async (request) => {
    const number = chosen(request);
    const { id, ...report } = readBody(statusFields, request.body);
    const accepted = graph.accepted(number).get(id);
    if (!accepted) throw new RequestError(404, '"id" must be the vendor_id of a message that this number sent.');
    return { status: (await reportStatus(graph, number, accepted, report)) ?? null };
  });

  app.post("/numbers/:id/deliveries", { bodyLimit: MAX_DELIVERY_BYTES }, async (request) => {
    if (!Buffer.isBuffer(request.body)) throw new RequestError(400, "Give the body to deliver.");
    return { status: (await graph.webhooks.send(chosen(request), request.body)) ?? null };
  });
}

function newNumber(rate_limits: boolean): BusinessNumber {
  const id = newObjectId();
  return {
    id,
    phone_number_id: id,
    business_account_id: newObjectId(),
    access_token: `EAA${randomBytes(32).toString("hex")}`,
    app_secret: randomBytes(16).toString("hex"),
    phone: `+1555${randomInt(2_000_000, 10_000_000)}`,
    quality_rating: "GREEN",
    auto_statuses: true,
    status_order: ["sent", "delivered"],
    early_statuses: false,
    duplicates: false,
    rate_limits,
    page_size: 25,
  };
}
