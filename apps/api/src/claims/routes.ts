import type { ClaimPreview } from "@switchboard/shared/contract/claims";
import { fields, maybe } from "@switchboard/shared/contract/validate";
import { iso } from "@switchboard/shared/runtime/clock";
import { toApp } from "@switchboard/shared/store/apps";
import * as v from "valibot";
import { adminRoute } from "../admin/route.ts";
import { claimApp, findObstacle, toProblem } from "./claim.ts";
import { appOfToken, isRevivable, PastedSecret, sandboxKeysOf } from "./proof.ts";
import { warnOfSeats } from "./seats.ts";

const previewClaim = adminRoute({
  route: "POST /claim/preview",
  access: "person",
  body: fields({ token: PastedSecret }),
  async handle({ runtime: { sql, clock }, user, body }): Promise<ClaimPreview> {
    const now = clock.now();
    const app = await appOfToken(sql, body.token, "token");
    const keys = await sandboxKeysOf(sql, app.id);
    return {
      app: toApp(app),
      key_expired: keys.some((key) => key.expires_at.getTime() <= now),
      can_keep_key: keys.some((key) => isRevivable(key, now)),
      problem: toProblem(await findObstacle(sql, user, { app: app.id }, now)),
      warning: await warnOfSeats(sql, app, user.allowance_id),
    };
  },
});

const claimInBrowser = adminRoute({
  route: "POST /claim",
  access: "person",
  body: fields({ token: PastedSecret, keep_key: maybe(v.boolean()) }),
  async handle({ keys, user, body, commit }) {
    const claimed = await commit(async (tx) => {
      const { sql, now } = tx;
      const app = await claimApp(tx, user, { app: (await appOfToken(sql, body.token, "token")).id });
      const kept = body.keep_key ? (await sandboxKeysOf(sql, app.id)).filter((key) => isRevivable(key, now)) : [];
      const keptIds = kept.map(({ id }) => id);
      await sql`update api_keys set expires_at = null where id = any(${keptIds}::text[])`;
      await sql`
        update api_keys set revoked_at = ${iso(now)}
        where app_id = ${app.id} and revoked_at is null and id <> all(${keptIds}::text[])`;
      return { app: toApp(app) };
    });
    keys.forget(claimed.app.id);
    return claimed;
  },
});

export const claimRoutes = [previewClaim, claimInBrowser];
