import fc from "fast-check";
import { expect, test } from "vitest";
import { newJoinCode } from "../access/join-codes.ts";
import { readInviteCode, readJoinCode } from "./join.ts";

const CODE = "quiet-lion-123456";
const read = (text, linkPayload) => readJoinCode({ content: { type: "text", text }, linkPayload });

test.each([
  ["as given", "join quiet-lion-123456"],
  ["with a capital and a full stop", "Join quiet-lion-123456. "],
  ["in capitals", "JOIN QUIET-LION-123456!"],
  ["as a command", "/join quiet-lion-123456"],
  ["with stray spaces", "  join \u00A0 quiet - lion -123456\n"],
  ["over two lines", "join\nquiet-lion-123456"],
  ["with smart dashes", "join quiet\u2013lion\u2014123456"],
  ["with a non-breaking hyphen and a minus", "join quiet\u2011lion\u2212123456"],
  ["pasted with invisible marks", "\u200Ejoin \u2068quiet-lion-123456\u2069\u200B"],
  ["in full width", "ｊｏｉｎ\u3000ｑｕｉｅｔ－ｌｉｏｎ－１２３４５６。"],
  ["on a Turkish keyboard", "JOİN quıet-lİon-123456"],
])("a join typed %s is read", (_, text) => {
  expect(read(text)).toBe(CODE);
});

test.each([
  "join",
  "join us for dinner",
  CODE,
  `please join ${CODE}`,
  `join ${CODE} tomorrow`,
  `joined ${CODE}`,
  "join quiet-lion",
  "/start",
])("%j is an ordinary message", (text) => {
  expect(read(text)).toBeUndefined();
});

test("a long text is not searched", () => {
  expect(read(`join${" ".repeat(4000)}${CODE}`)).toBeUndefined();
});

test("a link's payload joins only if it is a code", () => {
  expect(read(`/start ${CODE}`, CODE)).toBe(CODE);
  expect(read("/start spring_sale", "spring_sale")).toBeUndefined();
});

test("the codes that apps are given can be read", () => {
  const codes = Array.from({ length: 2000 }, newJoinCode);
  expect(codes.map((code) => read(`join ${code}`))).toEqual(codes);
});

const readInvite = (text) => readInviteCode({ content: { type: "text", text } });

test("an invite is read whatever words and numbers stand around it", () => {
  const word = fc.oneof(fc.constantFrom("2", "10am", "- 3", "invite"), fc.string({ unit: "binary", maxLength: 8 }));
  const groups = ["012345", "678901", "234567", "890123"];
  const property = fc.property(word, fc.constantFrom("-", "\u2013", " - ", " "), word, (before, dash, after) => {
    expect(readInvite(`${before} ${["Invite", ...groups].join(dash)} ${after}`)).toBe(groups.join(""));
  });
  fc.assert(property, { seed: 1 });
});

test("a list of numbers to invite is an ordinary message", () => {
  expect(readInvite("invite 5550 0101 5550 0102 5550 0103 5550 0104")).toBeUndefined();
});
