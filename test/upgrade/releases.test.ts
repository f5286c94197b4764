import { createHmac } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { restartIds } from "@switchboard/shared/contract/ids";
import { migrate } from "@switchboard/shared/postgres/migrate";
import { beforeAll, describe, expect, test } from "vitest";
import { heard } from "../channels/whatsapp-helpers.ts";
import { useCluster } from "../support/cluster.ts";
import { download, png } from "../support/files.ts";
import { startReceiver } from "../support/receiver.ts";
import { adminClient } from "../support/sign-in.ts";
import { lasting, loadStores, RELEASES, SETTINGS } from "./data-set.ts";
import { useVendors } from "./vendors.ts";

const vendors = await useVendors();

describe.each(readdirSync(RELEASES))("the data of %s, once migrated", (name) => {
  const { recorded_at, known, apps, ...stores } = JSON.parse(readFileSync(`${RELEASES}/${name}`, "utf8"));
  const cluster = useCluster({
    roles: [],
    env: { ...SETTINGS, TELEGRAM_SANDBOX_TOKEN: "", TELEGRAM_API_ROOT: vendors.url, WHATSAPP_API_ROOT: vendors.url },
  });
  const client = (app) => cluster.client(apps[app].key);

  beforeAll(async () => {
    await loadStores(cluster, stores);
    await migrate(cluster.env.DATABASE_URL);
    cluster.clock.advance({ seconds: Math.ceil((recorded_at - cluster.clock.now()) / 1000) });
    restartIds();
    await cluster.start("api");
  });

  /** A relay's address is part of its credentials, and the port in the stored one is no longer ours. */
  async function moveRelays() {
    const { sql, vault } = cluster.runtime;
    for (const { id, credentials } of await sql`select id, credentials from senders where channel = 'imessage'`) {
      const moved = vault.open(credentials).replace(/http:\/\/127\.0\.0\.1:\d+/, vendors.url);
      await sql`update senders set credentials = ${vault.seal(moved)} where id = ${id}`;
    }
  }

  test.each(Object.keys(apps))("reads as it did for the %s app", async (app) => {
    for (const [path, answer] of Object.entries(apps[app].answers)) {
      expect(lasting((await client(app).get(path)).body), path).toMatchObject(answer);
    }
  });

  test("keeps its file, session, login link and device code", async () => {
    expect((await download(client("owned"), { url: cluster.url + known.file })).content).toEqual(png());
    expect((await adminClient(cluster.url, known).get("/session")).body.user.email).toBe(known.email);
    expect((await adminClient(cluster.url).post("/session/link", { token: known.login_token })).status).toBe(200);
    const { body: device } = await cluster.client().post("/v1/device/token", { device_code: known.device_code });
    expect(device.status).toBe("pending");
  });

  test("has its waiting work done, with the secrets that it stored", async () => {
    const app = client("owned");
    const hook = await startReceiver();
    expect((await app.patch(`/v1/webhook_endpoints/${known.endpoint}`, { url: hook.url })).status).toBe(200);
    await moveRelays();
    cluster.clock.advance({ hours: 2 });
    const from = { id: known.person, first_name: "Ada" };
    const message = { message_id: 999, date: Math.floor(cluster.clock.now() / 1000), from, text: "And after" };
    vendors.updates.set(known.bot_token, { message: { ...message, chat: { ...from, type: "private" } } });
    await Promise.all(["gate", "dispatcher", "poller"].map((role) => cluster.start(role)));

    const sent = () => vendors.calls.all.filter((it) => it.token === known.bot_token && it.method === "sendMessage");
    await expect.poll(() => sent().map(({ body }) => body.text)).toEqual(["Queued", "Queued behind it", "Scheduled"]);
    expect(String(sent()[0].body.chat_id)).toBe(String(known.person));
    const repeat = await app.send(known.conversation, "Queued", {}, { "idempotency-key": "queued" });
    expect(repeat).toMatchObject({ body: { id: known.queued }, headers: { "idempotent-replayed": "true" } });

    const { event, raw, headers } = await hook.next();
    expect(event.data.message.content.text).toBe("Not yet delivered");
    const signature = headers["service-signature"];
    const signed = `t.${/t=(\d+)/.exec(signature)[1]}.${raw}`;
    for (const secret of known.webhook_secrets) {
      expect(signature).toContain(createHmac("sha256", secret).update(signed).digest("hex"));
    }

    expect((await heard(app, "And after")).conversation.id).toBe(known.conversation);
    await heard(client("number"), "Not yet read");
    for (const secret of [known.relay_password, known.access_token]) {
      await expect.poll(() => vendors.calls.all.some(({ seen }) => seen.includes(secret))).toBe(true);
    }
  });
});
