import { expect, test } from "vitest";
import { render } from "./render.ts";

const URL = "https://e.com/a_b";
const bold = (start, end) => [{ type: "bold", start, end }];

test.each([
  [`${URL} *`, [], `${URL} \\*`],
  [URL, bold(0, URL.length), `**${URL}**`],
  [`${URL}<@1>`, [], `<${URL}>\\<@1>`],
  [`${URL}c*`, bold(0, URL.length), `**<${URL}>**c\\*`],
  [`${URL}now`, bold(URL.length, URL.length + 3), `<${URL}>**now**`],
])("no markup becomes part of the address in %j", (text, spans, written) => {
  expect(render({ text, spans })).toBe(written);
});
