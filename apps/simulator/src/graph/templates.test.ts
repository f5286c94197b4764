import { expect, test } from "vitest";
import { startNumberChat } from "../testing/number.ts";

const draft = (name, text = "Order {{1}} is ready.", examples = ["A1"]) => ({
  name,
  language: "en_US",
  category: "UTILITY",
  components: [
    { type: "BODY", text, example: { body_text: [examples] } },
    { type: "BUTTONS", buttons: [{ type: "QUICK_REPLY", text: "Thanks" }] },
  ],
});
const use = (...values) => ({
  type: "template",
  template: {
    name: "ready",
    language: { code: "en_US" },
    components: [
      { type: "body", parameters: values.map((text) => ({ type: "text", text })) },
      { type: "button", sub_type: "quick_reply", index: "0", parameters: [{ type: "payload", payload: "p0" }] },
    ],
  },
});

test("a template is sent once approved, outside the window too", async () => {
  const { graph, number, send, script, callback, advance, chat, act } = await startNumberChat({ auto_statuses: false });
  const { id } = await graph("POST", `${number.business_account_id}/message_templates`, draft("ready"));
  expect(await send(use("A7"))).toMatchObject({ http: 404, error: { code: 132001 } });
  await script("POST", "/templates/ready", { event: "APPROVED" });
  expect(await callback.next()).toMatchObject({ event: "APPROVED", message_template_id: Number(id) });
  expect((await send(use())).error.code).toBe(132000);
  expect((await send(use("a\nb"))).error.code).toBe(132018);
  advance(2 * 86_400_000);
  await send(use("$& 7"));
  expect((await chat()).data[1].text).toBe("Order $& 7 is ready.");
  await act({ tap: "Thanks" });
  expect((await callback.next()).messages[0].button).toEqual({ payload: "p0", text: "Thanks" });
  await script("POST", "/templates/ready", { event: "PAUSED" });
  expect((await send(use("A7"))).error.code).toBe(132015);
});

test("drafts are checked, and listed in pages", async () => {
  const { graph, number } = await startNumberChat({ page_size: 2 });
  const path = `${number.business_account_id}/message_templates`;
  for (const name of ["a", "b", "c", "d"]) await graph("POST", path, draft(name));
  expect((await graph("POST", path, draft("e", "Hi {{1}}"))).error.code).toBe(2388299);
  for (const bad of [draft("a"), draft("Bad Name"), draft("e", "Hi {{1}}.", []), draft("e", "Hi {{2}}.")]) {
    expect((await graph("POST", path, bad)).error.code).toBe(100);
  }
  await graph("DELETE", `${path}?name=b`);
  const first = await graph("GET", `${path}?limit=100`);
  const second = await graph("GET", first.paging.next);
  expect([first, second].map(({ data }) => data.map(({ name }) => name))).toEqual([["a", "c"], ["d"]]);
  expect(second.paging.next).toBeUndefined();
});
