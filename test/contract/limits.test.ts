import { readFileSync } from "node:fs";
import { VENDORS } from "@switchboard/channels/channels";
import { parseSettings, SETTING_NAMES } from "@switchboard/channels/settings";
import { ANONYMOUS_UPLOADS_PER_DAY, MAX_FILE_BYTES } from "@switchboard/shared/contract/files";
import * as contract from "@switchboard/shared/contract/limits";
import { projectPath } from "@switchboard/shared/util/project-path";
import { expect, test } from "vitest";
import { MAX_DRAINED_BYTES, MAX_FIELDS } from "../../apps/api/src/http/form.ts";
import * as http from "../../apps/api/src/limits.ts";
import { IDLE_FRAME_BYTES, IDLE_FRAMES, IDLE_FRAMES_WINDOW_MS } from "../../apps/api/src/stream/floods.ts";
import { MAX_BYTES, MAX_FRAMES } from "../../apps/api/src/stream/frame-queue.ts";
import { MAX_BEHIND_BYTES, MAX_RATE_LIMITED_IN_A_ROW } from "../../apps/api/src/stream/session.ts";

const page = readFileSync(projectPath("docs", "limits.md"), "utf8");
const UNITS = {
  KiB: contract.KIB,
  MiB: contract.MIB,
  GiB: 1024 * contract.MIB,
  seconds: contract.SECOND,
  minutes: contract.MINUTE,
};
const defaults = parseSettings({});
const { anonymous, signed_in } = contract.ALLOWANCE_TIERS;

/** The figures in a row's limit, in bytes and milliseconds. */
function stated(what) {
  const row = page.split("\n").find((line) => line.split("|")[1]?.trim() === what);
  const figures = row?.split("|")[2].matchAll(/(\d[\d,]*)(?: (\w+))?/g) ?? [];
  return [...figures].map(([, figure, unit]) => Number(figure.replaceAll(",", "")) * (UNITS[unit] ?? 1));
}

test.each([
  ["URL and headers", http.MAX_HEADER_BYTES],
  ["Time for the headers", http.HEADERS_MS],
  ["Time for a JSON body", http.WHOLE_BODY_MS],
  ["Time for an upload or a streamed text", http.REQUEST_MS],
  ["An unused connection", http.IDLE_MS],
  ["A pause in an upload", http.IDLE_MS],
  ["An answer or download that is not read", http.IDLE_MS, 2 * http.IDLE_MS],
  ["Writing on after a refusal", http.LINGER_MS],
  ["A JSON body, also to `/mcp` and the dashboard", contract.MAX_JSON_BYTES],
  ["Nesting in a body, frame or reply", contract.MAX_JSON_DEPTH],
  ["Connections to one process", http.MAX_CONNECTIONS],
  ["Waits of a key or a dashboard session", http.WAITS.perKey],
  ["Waits of an app", http.WAITS.perApp],
  ["Waits of all apps", http.WAITS.perProcess, http.WAITS.crowded, http.WAITS.few],
  ["A page of messages, events or turns", contract.MAX_PAGE_BYTES],
  ["Unread pages at one process", contract.MAX_PAGES_BYTES, contract.APP_PAGES_BYTES, contract.SMALL_PAGE_BYTES],
  ["Uploads of an account", contract.UPLOAD_BYTES_PER_DAY, 24, contract.LEAST_UPLOAD_BYTES],
  ["Pings and invalid frames of a key", IDLE_FRAMES, IDLE_FRAMES_WINDOW_MS, IDLE_FRAME_BYTES],
  ["Health checks and pages of a network", http.OPEN_REQUESTS_PER_MINUTE, http.OPEN_REQUESTS_PER_CONNECTION],
  ["Genuine calls to a sender's hook", http.HOOKS_PER_MINUTE],
  ["Refused calls to `/hooks/` of a network", http.REFUSED_HOOKS_PER_MINUTE],
  ["Bodies still arriving at one process", http.MAX_ARRIVING_BYTES, http.SMALL_BODY_BYTES],
  ["A text or caption", contract.MAX_TEXT_CHARACTERS],
  ["`send_at`", contract.MAX_SCHEDULE_DAYS],
  ["An upload", MAX_FILE_BYTES, MAX_FIELDS],
  ["Reading a refused upload", MAX_DRAINED_BYTES],
  ["Uploads of an app with no account", ANONYMOUS_UPLOADS_PER_DAY, 24],
  ["A file that a person sends", MAX_FILE_BYTES],
  ["Open streams of a key", defaults.streamsPerKey],
  ["A frame", contract.MAX_JSON_BYTES],
  ["Frames not yet answered", MAX_FRAMES, MAX_BYTES],
  ["Rate-limited frames in a row", MAX_RATE_LIMITED_IN_A_ROW],
  ["Frames that the client has not read", MAX_BEHIND_BYTES],
  ["Endpoints of an app, in each mode", contract.MAX_ENDPOINTS],
  ["A webhook's answer", contract.MAX_JSON_BYTES],
  ["Pieces of a reply", contract.MAX_REPLY_PIECES],
  ["Sends of a sender, each second", ...Object.values(VENDORS).map((vendor) => vendor.sendsPerSecond)],
  ["New contacts of a sender", defaults.newContactsPerHour, defaults.newContactsPerDay],
  ["New contacts of an account on the free plan", defaults.freePlanNewContactsPerDay],
  ["The sandbox, with no account", anonymous.contacts, anonymous.messagesPerContact],
  ["The sandbox, once claimed", signed_in.contacts, signed_in.messagesPerContact],
  ["Requests of a key, a person or a keyless network", defaults.keyRequestsPerMinute],
  ["Sandbox keys of a network", defaults.sandboxKeysPerHour],
  ["Apps of a person", contract.MAX_APPS_TO_MAKE, contract.MAX_CLAIMED_APPS],
])("the table has the code's figures for: %s", (what, ...figures) => {
  expect(stated(what)).toEqual(figures);
});

test("the settings that it names exist", () => {
  const named = page.match(/(?<=`)[A-Z_]+(?=`)/g);
  expect(SETTING_NAMES).toEqual(expect.arrayContaining(named));
});
