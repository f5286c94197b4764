import { beforeAll, expect, test } from "vitest";
import { ADMIN_ROUTES } from "../../apps/api/src/admin/routes.ts";
import { ROUTES } from "../../apps/api/src/routes.ts";
import { connect, toolCall } from "../mcp/support.ts";
import { useCluster } from "../support/cluster.ts";
import { operations } from "../support/contract.ts";
import { png } from "../support/files.ts";
import { ownerWithApp } from "../support/owner.ts";
import { signIn } from "../support/sign-in.ts";
import { invalid, unusedId } from "../support/spec.ts";

const cluster = useCluster({ roles: ["api"] });
let owner: Awaited<ReturnType<typeof ownerWithApp>>;
beforeAll(async () => {
  owner = await ownerWithApp(cluster);
});

test.each(ROUTES)("$route refuses a parameter that it does not know, also in the dashboard", async (route) => {
  const path = `${route.path.replace("{id}", "x")}?person=x`;
  const form = new FormData();
  form.set("file", new Blob([png()]), "a.png");
  const body = route.multipart ? form : undefined;
  expect(await owner.test.request(route.method, path, body)).toMatchObject(invalid("person"));
  if (!route.keyed) return;
  expect(await owner.person.request(route.method, `${owner.path}/test${path}`, body)).toMatchObject(invalid("person"));
});

test("so do the dashboard's own routes", async () => {
  const operator = await signIn(cluster, undefined, { operator: true });
  for (const { route } of ADMIN_ROUTES) {
    const [method, path] = route.replace(/\{\w+\}/g, "x").split(" ");
    expect(await operator.request(method, `${path}?person=`), route).toMatchObject(invalid("person"));
  }
});

test("so do the stream, /mcp and each of its tools", async () => {
  const stream = await owner.test.stream(`conversation=${unusedId("conv")}`);
  expect([(await stream.closed).code, stream.frames.all[0].error.param]).toEqual([4400, "conversation"]);
  const headers = { authorization: `Bearer ${owner.test.key}` };
  const body = JSON.stringify(toolCall("whoami"));
  expect((await fetch(`${cluster.url}/mcp?tools=x`, { method: "POST", headers, body })).status).toBe(400);
  for (const { key } of [owner.test, owner.live]) {
    const mcp = await connect(cluster.url, key);
    for (const { name } of mcp.tools) expect((await mcp.refusal(name, { person: "x" })).param, name).toBe("person");
  }
});

test("an empty filter by id or address is refused, and any other empty parameter of a list is absent", async () => {
  const BY_ID = ["address", "contact", "conversation", "event", "external_id", "sender", "webhook_endpoint"];
  const refused = new Set();
  for (const { path, parameters = [] } of operations.filter(({ path }) => !path.includes("{id}"))) {
    const names = parameters.filter((it) => it.in === "query").map(({ name }) => name);
    for (const name of names.includes("limit") ? names.filter((name) => name !== "scheduled") : []) {
      const answer = await owner.live.get(`${path}?${names.includes("scheduled") ? "scheduled=true&" : ""}${name}=`);
      expect(answer, `${path} ${name}`).toMatchObject(BY_ID.includes(name) ? invalid(name) : { status: 200 });
      if (answer.status === 400) refused.add(name);
    }
  }
  expect([...refused].sort()).toEqual(BY_ID);
});

test.each(["/healthz", "/docs", "/admin"])("%s takes whatever a browser or a probe appends", async (path) => {
  expect((await fetch(`${cluster.url}${path}?utm_source=x`)).status).toBe(200);
});
