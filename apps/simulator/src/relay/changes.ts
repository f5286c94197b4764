import type { Mac } from "./mac.ts";
import type { Row } from "./model.ts";

// What can happen to a message later, both in the Mac's database and on the person's phone.

const EDIT_WINDOW_MS = 15 * 60_000;
const UNSEND_WINDOW_MS = 2 * 60_000;

export function markDelivered(mac: Mac, row: Row): Promise<void> {
  mac.change(row.guid, { dateDelivered: mac.world.now() });
  showStatus(mac, row, "delivered");
  return mac.watcher.notice(row.guid);
}

export function markRead(mac: Mac, row: Row): void {
  const now = mac.world.now();
  mac.change(row.guid, { dateDelivered: row.dateDelivered ?? now, dateRead: now });
  showStatus(mac, row, "read");
  void mac.watcher.notice(row.guid);
}

/** The relay does not watch `error`, so no webhook tells of this. */
export function markFailed(mac: Mac, row: Row, error: number): void {
  mac.change(row.guid, { error, dateDelivered: undefined, dateRead: undefined });
  showStatus(mac, row, "failed");
}

/** False if Messages would not do it. */
export function editRow(mac: Mac, row: Row, text: string): boolean {
  if (!isOpen(mac, row, EDIT_WINDOW_MS) || row.text === undefined) return false;
  mac.change(row.guid, { text, dateEdited: nextEditDate(mac, row) });
  mac.changeOnPhone(row.guid, { text, editDate: mac.world.unixTime() });
  void mac.watcher.notice(row.guid);
  return true;
}

/** False if Messages would not do it. */
export function unsendRow(mac: Mac, row: Row): boolean {
  if (!isOpen(mac, row, UNSEND_WINDOW_MS)) return false;
  mac.change(row.guid, { text: undefined, attachments: undefined, isUnsent: true, dateEdited: nextEditDate(mac, row) });
  mac.changeOnPhone(row.guid, { deleted: true });
  void mac.watcher.notice(row.guid);
  return true;
}

function isOpen(mac: Mac, row: Row, windowMs: number): boolean {
  const isChangeable = row.chat.service === "iMessage" && !row.isUnsent && !row.tapback && row.error === 0;
  return isChangeable && mac.world.now() - row.dateCreated <= windowMs;
}

/** Callers tell that a change worked by the date having advanced, even on a clock that stands still. */
function nextEditDate(mac: Mac, row: Row): number {
  return Math.max(mac.world.now(), (row.dateEdited ?? row.dateCreated) + 1);
}

function showStatus(mac: Mac, row: Row, status: "delivered" | "read" | "failed"): void {
  const shown = mac.onPhone(row.guid);
  if (shown?.message.from === "bot") shown.chat.update(shown.message.id, { status });
}
