import { expect, test } from "vitest";
import { readAddress as iMessage } from "./imessage/addresses.ts";
import { lineCredentials, readCredentials } from "./imessage/credentials.ts";
import { createTelegram } from "./telegram/telegram.ts";
import { readAddress as whatsApp } from "./whatsapp/people.ts";

const telegram = createTelegram({ apiRoot: undefined, linkRoot: "" }).readAddress;

test.each([
  ["\u202a+1 (555) 555‑0100\u202c", "+15555550100"],
  ["tel: (+1) 555.555\u22120100", "+15555550100"],
  ["＋１ ５５５ ５５５ ０１００", "+15555550100"],
  ["0044 (0)20 7946 0000", "+442079460000"],
  ["(0049) 30/901820", "+4930901820"],
  ["555 555 0100", undefined],
  ["+15555550100\t12", undefined],
  ["+1\u00a0555\u202f555 0100", "+15555550100"],
  ["(11) 91234-5678", undefined],
  ["+1 555 555 0100 ext. 5", undefined],
])("the phone number %j is %j on both channels that take one", (typed, recipient) => {
  const expected = recipient ? { recipient } : { problem: expect.stringContaining("country code") };
  expect([iMessage(typed), whatsApp(typed)]).toMatchObject([expected, expected]);
});

test("each channel takes its own other addresses, and no other's", () => {
  const read = (typed) => [telegram, iMessage, whatsApp].map((channel) => channel(typed).recipient);
  expect(read("\u200e15555550100 ")).toEqual(["15555550100", undefined, "+15555550100"]);
  expect(read(" US.111 ")).toEqual([undefined, undefined, "US.111"]);
  expect(read("mailto: Ada@Example.com")).toEqual([undefined, "ada@example.com", undefined]);
  expect(telegram("@ada").problem).toContain("username");
});

test.each([" https://mac.example/ ", "HTTPS://Mac.example//", "https://mac.example/api/v1/ping?password=x"])(
  "the relay's address %j is its root",
  (url) => expect(readCredentials(lineCredentials({ url, password: "x" })).url).toBe("https://mac.example"),
);
