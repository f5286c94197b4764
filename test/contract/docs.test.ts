import { readdirSync, readFileSync } from "node:fs";
import { errors } from "@switchboard/shared/contract/errors";
import { EVENT_TYPES } from "@switchboard/shared/contract/events";
import { ERROR_STATUS } from "@switchboard/shared/contract/service-error";
import { projectPath } from "@switchboard/shared/util/project-path";
import { describe, expect, onTestFinished, test } from "vitest";
import { resolve } from "../../apps/api/src/docs/document.ts";
import { exampleOf } from "../../apps/api/src/docs/site/examples.ts";
import { renderPage } from "../../apps/api/src/docs/site/markdown.ts";
import { buildSite } from "../../apps/api/src/docs/site/site.ts";
import { describeInBrowser, launchBrowser } from "../support/browser.ts";
import { useCluster } from "../support/cluster.ts";
import { checkSchema, document, faultOf, operations } from "../support/contract.ts";
import { subscribe } from "../support/receiver.ts";

const cluster = useCluster();
const get = (path) => cluster.client().get(path);
const read = (file) => readFileSync(projectPath(file), "utf8");
const blocks = (file, language) =>
  [...read(file).matchAll(/^```(\w+)\n(.*?)^```/gms)].filter((match) => match[1] === language).map((match) => match[2]);

describe("the site", () => {
  test("the root leads to it, and it allows no script or outside asset", async () => {
    const response = await fetch(cluster.url);
    expect(response.url).toBe(`${cluster.url}/docs`);
    expect(response.headers.get("content-security-policy")).toMatch(/^default-src 'none'; style-src 'self'/);
  });

  test("every link leads to a page and a heading, and every route and page is linked", async () => {
    const pages = new Map();
    const links = new Set(["/docs", ...Object.keys(ERROR_STATUS).map((type) => `/docs/errors/${type}`)]);
    for (const link of links) {
      const [path, anchor] = link.split("#");
      if (!pages.has(path)) pages.set(path, await get(path));
      const { status, text } = pages.get(path);
      expect(status, link).toBe(200);
      if (anchor) expect(text.includes(` id="${anchor}"`), link).toBe(true);
      for (const [, href] of text.matchAll(/ href="(?!https?:|\/admin")([^"]*)"/g)) {
        links.add(href.startsWith("#") ? path + href : href);
      }
    }
    const all = [...links].join(" ");
    for (const { operationId } of operations) expect(all).toContain(`#${operationId}`);
    expect(links).toContain("/docs/running");
  });

  test.each(["/docs/nothing", "/docs/errors/constructor", "/docs/..%2Fpackage.json"])("%s is a 404", async (path) => {
    expect(await get(path)).toMatchObject({ status: 404, text: expect.stringContaining("No such page") });
  });

  test("HTML in a page is shown as text", () => {
    expect(renderPage("/", "<b>x</b>\n\n```js\n'<b>'\n```").html).not.toContain("<b>");
  });

  test("links keep the path of a BASE_URL that has one", () => {
    const { body } = buildSite("https://example.com/chat", "/chat")("/docs/agents");
    expect(body).toContain("https://example.com/chat/v1/sandbox/keys");
    expect(body).not.toMatch(/href="\/(?!chat\/)/);
  });

  test("llms.txt is a short index of every page, each of which is there as markdown", async () => {
    const { text } = await get("/llms.txt");
    expect(text).toMatch(/^# Switchboard\n\n> .+\n/);
    expect(text.length).toBeLessThan(8000);
    const paths = Array.from(text.matchAll(/^- \[.+\]\(http:[^)]+(\/docs\/[\w-]+\.md)\): ./gm), ([, path]) => path);
    expect(paths.toSorted()).toEqual(
      readdirSync(projectPath("docs"))
        .filter((name) => name.endsWith(".md"))
        .map((name) => `/docs/${name}`)
        .sort(),
    );
    for (const path of paths) expect((await get(path)).text).toMatch(/^# /);
  });

  test("llms-full.txt has this service's address, the SDK, testing, every route and every event type", async () => {
    const { text, headers } = await get("/llms-full.txt");
    expect(text).toMatch(/^## SDK$.*^## Limits$/ms);
    expect(text).toContain("startSwitchboard(");
    expect(headers["content-type"]).toBe("text/plain; charset=utf-8");
    expect(text).toContain(`curl -X POST ${cluster.url}/v1/sandbox/keys`);
    expect(text).not.toMatch(/localhost:8080|\]\((?!http|#|contact:|url|\.\.\.)/);
    for (const { method, path } of operations) expect(text).toContain(`\`${method} ${path}\``);
    for (const type of EVENT_TYPES) expect(text).toContain(`\`${type}\``);
  });

  test("llms-full.txt begins with a key, a claim and an answer", async () => {
    const { text } = await get("/llms-full.txt");
    const called = [...text.matchAll(/^ *curl .*?(\/v1\/\S+)/gm)].map(([, path]) => path);
    expect(called.slice(0, 3)).toEqual(["/v1/sandbox/keys", "/v1/turns/claim", "/v1/turns/$TURN/answer"]);
  });
});

describe("the pages on errors", () => {
  const catalogue = [
    ...Object.values(errors).map((make) => make("flagged", 1, {})),
    ...["banned", "pending"].map((status) => errors.senderInactive(status, {})),
  ].map(({ refusal }) => refusal);

  test.each(Object.entries(ERROR_STATUS))("%s says what to do, and has each channel_code", async (type, status) => {
    const { text } = await get(`/docs/errors/${type}`);
    expect(text).toContain(`<strong>${status}`);
    expect(text).toContain("What to do:");
    const listed = [...text.matchAll(/<tr>\s*<td[^>]*><code>(\w+)/g)].map(([, code]) => code);
    const given = catalogue.filter((it) => it.type === type).flatMap((it) => it.channel_code ?? []);
    expect(new Set(listed)).toEqual(new Set(given));
  });

  test("a doc_url opens one", async () => {
    const { doc_url } = (await get("/v1/app")).body.error;
    expect(await (await fetch(doc_url)).text()).toContain("<title>authentication");
  });
});

describe("the examples", () => {
  test("those of the reference fit their schemas", () => {
    const contents = operations.flatMap(({ requestBody, responses }) => [
      requestBody ?? {},
      ...Object.values(responses),
    ]);
    const schemas = contents.flatMap((it) => Object.values(resolve(document, it).content ?? {}).map((it) => it.schema));
    for (const schema of [...schemas, ...Object.values(document.components.schemas)]) {
      const example = exampleOf(document, schema);
      expect(faultOf(schema, example), JSON.stringify(example)).toBeUndefined();
    }
  });

  test("those of the manual do too", () => {
    const [event, reply] = blocks("docs/events.md", "json");
    checkSchema("Event", JSON.parse(event));
    checkSchema("WebhookReply", JSON.parse(reply));
    checkSchema("ErrorAnswer", JSON.parse(blocks("docs/errors.md", "json")[0]));
  });

  test("the manual's code verifies a real delivery under either secret, and nothing else", async () => {
    const code = blocks("docs/events.md", "js").find((block) => block.includes("function verify"));
    const { verify } = await import(`data:text/javascript;base64,${btoa(code)}`);
    const { app, person } = await cluster.chat();
    const { endpoint, next } = await subscribe(app);
    const { secret } = (await app.post(`/v1/webhook_endpoints/${endpoint.id}/rotate_secret`)).body;
    await person.say("café");
    const { headers, raw } = await next();
    const header = headers["service-signature"];
    expect([verify(header, raw, secret), verify(header, raw, endpoint.secret)]).toEqual([true, true]);
    expect(verify(header, `${raw} `, secret)).toBe(false);
    expect(verify(header, raw, secret, Date.now() + 400_000)).toBe(false);
    expect(verify(undefined, raw, secret)).toBe(false);
  });
});

describeInBrowser("the site on a phone", () => {
  test("fits the screen, breaks no policy, and has a menu", async () => {
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await browser.newPage({ viewport: { width: 360, height: 740 } });
    const complaints = [];
    page.on("console", (message) => complaints.push(message.text()));
    for (const path of ["", "/events", "/errors/permission", "/reference", "/reference/schemas"]) {
      await page.goto(`${cluster.url}/docs${path}`);
      expect(await page.evaluate("document.documentElement.scrollWidth"), path).toBe(360);
    }
    await page.getByText("Menu", { exact: true }).click();
    await page.getByRole("navigation").getByRole("link", { name: "Sending" }).click();
    await page.waitForURL("**/docs/sending");
    expect(complaints).toEqual([]);
  });
});
