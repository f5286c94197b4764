import { beforeAll, expect, test } from "vitest";
import { ADMIN_ROUTES } from "../../apps/api/src/admin/routes.ts";
import { ROUTES } from "../../apps/api/src/routes.ts";
import { useCluster } from "../support/cluster.ts";
import { ownerWithApp } from "../support/owner.ts";
import { adminClient, signIn } from "../support/sign-in.ts";

const cluster = useCluster({ roles: ["api"] });

const remounted = ROUTES.filter(({ keyed }) => keyed).map(({ method, path }) => ({
  route: `${method} /apps/{app}/{mode}${path}`,
  access: "person",
}));
const routes = [...ADMIN_ROUTES, ...remounted];
const guarded = routes.filter(({ access }) => access !== "anyone");
const ofAnApp = routes.filter(({ route }) => route.includes(" /apps/{app}"));
const writes = routes.filter(({ route }) => !route.startsWith("GET"));

let owner: Awaited<ReturnType<typeof ownerWithApp>>;
let suspended: typeof owner;
let stranger: typeof owner.person;
let operator: typeof owner.person;
beforeAll(async () => {
  owner = await ownerWithApp(cluster);
  suspended = await ownerWithApp(cluster);
  stranger = await signIn(cluster);
  operator = await signIn(cluster, undefined, { operator: true });
  await operator.post(`/operator/apps/${suspended.id}/suspend`);
});

async function call(client, route, { app = owner, mode = "test", headers = {} } = {}) {
  const [method, path] = route.split(" ");
  const target = path.replace("{app}", app.id).replace("{mode}", mode).replace("{id}", app.test.keyId);
  const { status, body } = await client.request(method, target, undefined, headers);
  return { status, ...body.error };
}

test("only signing in is open to anyone, and all of /operator is for operators", () => {
  const withAccess = (wanted) => routes.filter(({ access }) => access === wanted).map(({ route }) => route);
  expect(withAccess("anyone").filter((route) => !route.includes(" /session"))).toEqual([]);
  expect(withAccess("operator")).toEqual(routes.map(({ route }) => route).filter((it) => it.includes(" /operator/")));
});

test.each(guarded)("$route refuses a caller who is signed out, even with the app's key", async ({ route }) => {
  for (const headers of [{}, { authorization: `Bearer ${owner.test.key}` }]) {
    expect(await call(adminClient(cluster.url), route, { headers })).toMatchObject({ status: 401 });
  }
});

test.each(ofAnApp)("$route hides the app from another person, even an operator", async ({ route }) => {
  const hidden = { status: 404, message: "No such app." };
  expect(await call(stranger, route)).toMatchObject(hidden);
  expect(await call(operator, route, { mode: "live" })).toMatchObject(hidden);
});

const WHILE_SUSPENDED = ["GET /apps/{app}", "GET /apps/{app}/{mode}/keys", "DELETE /apps/{app}/{mode}/keys/{id}"];

test.each(ofAnApp.filter(({ route }) => !WHILE_SUSPENDED.includes(route) && !route.includes("/team")))(
  "$route refuses a suspended app",
  async ({ route }) => {
    expect(await call(suspended.person, route, { app: suspended })).toMatchObject({
      status: 403,
      channel_code: "app_suspended",
    });
  },
);

test.each(routes.filter(({ access }) => access === "operator"))("$route refuses a non-operator", async ({ route }) => {
  expect(await call(owner.person, route)).toMatchObject({ status: 403, type: "permission" });
});

test.each(writes)(
  "$route refuses a write without the session's token, or from another site",
  async ({ route, access }) => {
    const { cookie, csrfToken } = access === "operator" ? operator : owner.person;
    for (const [token, headers] of [
      [undefined, {}],
      [stranger.csrfToken, {}],
      [csrfToken, { origin: "https://elsewhere.example" }],
    ]) {
      const client = adminClient(cluster.url, { cookie, csrfToken: token });
      expect(await call(client, route, { headers })).toMatchObject({ status: 403, type: "permission" });
    }
  },
);

test("a session opens no public route, and no refused request changed anything", async () => {
  expect((await cluster.client().get("/v1/app", { cookie: owner.person.cookie })).status).toBe(401);
  expect((await owner.person.get(`${owner.path}/test/keys`)).body.data).toEqual([
    (await owner.test.get("/v1/app")).body.api_key,
  ]);
  expect((await owner.person.get(`${owner.path}/staging/v1/app`)).status).toBe(404);
});
