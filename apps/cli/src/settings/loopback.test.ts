import { expect, test } from "vitest";
import { isLocalOnly } from "./loopback.ts";

test.each([
  ["127.0.0.1", "http://127.0.0.1:8080", true],
  ["localhost", "http://localhost:8080", true],
  ["::1", "http://[::1]:8080", true],
  ["0.0.0.0", "http://127.0.0.1:8080", false],
  ["127.0.0.1", "https://switchboard.example.com", false],
  ["127.0.0.1", "https://127.0.0.1.example.com", false],
])("HOST %s with BASE_URL %s is local only: %s", (host, baseUrl, expected) => {
  expect(isLocalOnly({ host, baseUrl })).toBe(expected);
});
