import { parse } from "dotenv";
import { expect, test } from "vitest";
import { doubtsAbout } from "./env-doubts.ts";

const doubts = (text: string) => doubtsAbout(text, parse(text));

test.each([
  ["set PORT=9000", "PORT is not read"],
  ["$env:PORT = '9000'", "PORT is not read"],
  ["OIDC_CLIENT_SECRET=hunter#2", "OIDC_CLIENT_SECRET is cut off"],
  ['OIDC_CLIENT_SECRET="hunter2', "OIDC_CLIENT_SECRET has a quote"],
  ["SECRET_KEY=$(cat hunter2)", "SECRET_KEY is taken as typed"],
  ["OIDC_NAME=Caf\uFFFD", "OIDC_NAME has characters"],
])("%s is named by its line, without its value", (line, doubt) => {
  const found = doubts(`# Settings\r\n${line}\r\n`);
  expect(found).toEqual([expect.stringContaining(`Line 2 of .env: ${doubt}`)]);
  expect(found[0]).not.toContain("hunter");
});

test("UTF-16 appended to UTF-8 is named", () => {
  expect(doubts(`PORT=1\n${Buffer.from("HOST=::1", "utf16le")}`)).toEqual([expect.stringContaining("encodings")]);
});

test("sound lines, and other programs' lines, raise no doubt", () => {
  expect(doubts(`export PORT = 9000 # api\nOIDC_NAME="a#b"\nSECRET_KEY='$(a)'\nHOST\nBASE_URL= # none\nX=a#b`)).toEqual(
    [],
  );
});
