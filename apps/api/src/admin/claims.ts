import { toApp } from "@switchboard/core/access/apps";
import { warnOfSeats } from "@switchboard/core/access/claim-seats";
import {
  appOfToken,
  claimApp,
  findObstacle,
  isRevivable,
  sandboxKeysOf,
  toProblem,
} from "@switchboard/core/access/claims";
import { keepOnlyKeys } from "@switchboard/core/access/keys";
import { asOwner } from "@switchboard/core/access/users";
import type { ClaimPreview } from "@switchboard/shared/contract/claims";
import { fields, maybe } from "@switchboard/shared/contract/validate";
import * as v from "valibot";
import { PastedSecret } from "../http/query.ts";
import { adminRoute } from "./route.ts";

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
      problem: toProblem(await findObstacle(sql, asOwner(user), { app: app.id }, now)),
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
      const app = await claimApp(tx, asOwner(user), { app: (await appOfToken(sql, body.token, "token")).id });
      const kept = body.keep_key ? (await sandboxKeysOf(sql, app.id)).filter((key) => isRevivable(key, now)) : [];
      await keepOnlyKeys(
        tx,
        app.id,
        kept.map(({ id }) => id),
      );
      return { app: toApp(app) };
    });
    keys.forget(claimed.app.id);
    return claimed;
  },
});

export const claimRoutes = [previewClaim, claimInBrowser];
