import type { News, VendorTemplate } from "@switchboard/channels/news";
import type { Id } from "@switchboard/shared/contract/ids";
import type { SenderState } from "@switchboard/shared/contract/resources";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy } from "@switchboard/shared/util/collections";
import type { EventDraft } from "../log/append.ts";
import { type Links, publicStatus, type SenderRow, setSenderState } from "./senders.ts";
import { flagLocked, statusChanged, throttle } from "./status.ts";
import { mirrorTemplate, type TemplateRow, templateChanged } from "./templates.ts";

const RATINGS = ["red", "yellow", "green"];

/** Stores what a channel said of a locked sender at `askedAt`, and gives the events. */
export async function storeNews(tx: Transaction, links: Links, id: Id<"snd">, news: News[], askedAt: number) {
  const events: EventDraft[] = [];
  for (const item of news) {
    const [sender] = await tx.sql<[SenderRow]>`select * from senders where id = ${id}`;
    if (item.kind === "state") events.push(...(await storeState(tx, links, sender, item.state)));
    if (item.kind === "flag") events.push(...(await flagLocked(tx, links, sender, item.reason)));
    if (item.kind === "throttle") events.push(...(await throttle(tx, links, id, item.reason)));
    if (item.kind === "template") events.push(...(await decideTemplate(tx, id, item)));
    if (item.kind === "templates") events.push(...(await mirrorTemplates(tx, sender, item.templates, askedAt)));
  }
  return events;
}

async function storeState(tx: Transaction, links: Links, before: SenderRow, change: SenderState) {
  const state = { ...before.state, ...change };
  await setSenderState(tx.sql, before.id, state);
  if (state.quality_rating === before.state?.quality_rating) return [];
  // A sender that has no rating yet has done nothing wrong.
  const rank = (of: SenderState | null) => RATINGS.indexOf(of?.quality_rating ?? "green");
  const throttled = rank(state) < rank(before.state) ? await throttle(tx, links, before.id, "quality_dropped") : [];
  return throttled.length > 0
    ? throttled
    : statusChanged({ ...before, state }, publicStatus(before), "quality_changed", links);
}

async function decideTemplate({ sql, now }: Transaction, sender: Id<"snd">, news: Extract<News, { kind: "template" }>) {
  const changed = await sql<TemplateRow[]>`
    update templates set status = ${news.status}, rejection_reason = ${news.rejectionReason ?? null}, updated_at = ${iso(now)}
    where sender_id = ${sender} and vendor_id = ${news.vendorId} and status <> ${news.status} returning *`;
  return changed.map(templateChanged);
}

/** What was stored after the list was asked for is newer than the list, and stays. */
async function mirrorTemplates(tx: Transaction, sender: SenderRow, listed: VendorTemplate[], askedAt: number) {
  if (!sender.app_id) return [];
  const keyOf = ({ name, language }: Pick<TemplateRow, "name" | "language">) => `${name}/${language}`;
  const stored = indexBy(await tx.sql<TemplateRow[]>`select * from templates where sender_id = ${sender.id}`, keyOf);
  const isSettled = (row: TemplateRow) => row.updated_at.getTime() <= askedAt;
  const events: EventDraft[] = [];
  for (const template of listed) {
    const before = stored.get(keyOf(template));
    stored.delete(keyOf(template));
    if (before && (!isSettled(before) || isSame(before, template))) continue;
    const row = await mirrorTemplate(tx, sender.app_id, sender.id, template);
    if (before && before.status !== row.status) events.push(templateChanged(row));
  }
  for (const { vendor_id: vendorId } of [...stored.values()].filter(isSettled)) {
    events.push(...(await decideTemplate(tx, sender.id, { kind: "template", vendorId, status: "disabled" })));
  }
  return events;
}

function isSame(row: TemplateRow, { vendorId, status, category, components }: VendorTemplate): boolean {
  const stored = [row.vendor_id, row.status, row.category, row.components];
  return JSON.stringify(stored) === JSON.stringify([vendorId, status, category, components]);
}
