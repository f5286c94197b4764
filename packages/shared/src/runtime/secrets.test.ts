import { expect, test } from "vitest";
import { createVault, digest, newSecret } from "./secrets.ts";

const KEY = "k".repeat(32);

test.each(["123456:ABC-DEF", "", "pässwörd 🔑"])("%j opens in another vault with the same key", (secret) => {
  expect(createVault(KEY).open(createVault(KEY).seal(secret))).toBe(secret);
});

test("a value already in a database still opens", () => {
  expect(createVault(KEY).open("v1.bLvphDJ-6wa06BMIeNAUlUMZKm2UtDWqP-96l6g_BgkR-AEGpAqgX3A")).toBe("an old secret");
});

test("a sealed value hides its secret, and differs every time", () => {
  const vault = createVault(KEY);
  const sealed = vault.seal("a secret");
  expect(Buffer.from(sealed.slice(3), "base64url").includes("a secret")).toBe(false);
  expect(vault.seal("a secret")).not.toBe(sealed);
});

test("another key opens nothing, even what its own vault has just opened", () => {
  const vault = createVault(KEY);
  const sealed = vault.seal("a secret");
  vault.open(sealed);
  expect(() => createVault("j".repeat(32)).open(sealed)).toThrow();
});

test("a value that was changed or cut anywhere does not open", () => {
  const vault = createVault(KEY);
  const bytes = Buffer.from(vault.seal("a secret").slice(3), "base64url");
  const open = (damaged) => () => vault.open(`v1.${Buffer.from(damaged).toString("base64url")}`);
  expect(open(bytes)()).toBe("a secret");
  for (const index of bytes.keys()) {
    expect(open(bytes.with(index, bytes[index] ^ 1))).toThrow();
    expect(open(bytes.subarray(0, index))).toThrow();
  }
});

test("a new secret is its prefix and 192 random bits", () => {
  expect(newSecret("whsec_")).toMatch(/^whsec_[0-9a-f]{48}$/);
  expect(newSecret("")).not.toBe(newSecret(""));
});

test("a digest is SHA-256, which stored keys depend on", () => {
  expect(digest("abc")).toBe("ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0");
});
