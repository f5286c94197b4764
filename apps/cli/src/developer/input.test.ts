import { expect, test } from "vitest";
import { readAddress } from "./input.ts";

test("an address keeps working with the quotes that cmd and Docker leave on", () => {
  expect(readAddress('"http://localhost:8080"\r', "SWITCHBOARD_URL").href).toBe("http://localhost:8080/");
});
