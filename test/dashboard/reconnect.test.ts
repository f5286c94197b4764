import { expect, test } from "vitest";
import { describeInBrowser } from "../support/browser.ts";
import { useCluster } from "../support/cluster.ts";
import { useDashboard } from "../support/dashboard.ts";
import { signIn } from "../support/sign-in.ts";

const cluster = useCluster({ roles: ["api"] });

describeInBrowser("reconnecting a line", () => {
  const dashboard = useDashboard(cluster);

  test("a flagged line keeps its right to start, and whom it lets in", async () => {
    const { app, sender, line } = await cluster.lineApp({ canStart: true });
    const path = `/v1/senders/${sender.id}`;
    expect((await app.patch(path, { access: "invited" })).status).toBe(200);
    await cluster.sql`update senders set status = 'flagged', status_reason = 'unauthorized' where id = ${sender.id}`;

    const page = await dashboard.open(await signIn(cluster, undefined, { operator: true }), "/operator/lines");
    await page.getByRole("button", { name: "Reconnect" }).click();
    const dialog = page.getByRole("dialog");
    await dialog.getByLabel("Relay address").fill(line.url);
    await dialog.getByLabel("Relay password").fill(line.password);
    await dialog.getByRole("button", { name: "Connect", exact: true }).click();
    await dialog.waitFor({ state: "detached" });
    expect((await app.get(path)).body).toMatchObject({ status: "active", can_start: true, access: "invited" });
  });
});
