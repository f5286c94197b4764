import { createKey, type RevocableKey, readKeyPage, revokeKey, toApiKey } from "@switchboard/core/access/keys";
import { actorOf } from "@switchboard/core/access/members";
import { mapPage } from "@switchboard/core/paging/pages";
import type { KeyRecord, NewKey } from "@switchboard/shared/contract/admin";
import { errors } from "@switchboard/shared/contract/errors";
import { KeyScope } from "@switchboard/shared/contract/rights";
import { fields, maybe } from "@switchboard/shared/contract/validate";
import { iso } from "@switchboard/shared/runtime/clock";
import * as v from "valibot";
import { pageFields, wholeNumberParam } from "../../http/paging.ts";
import { adminRoute } from "../route.ts";

function toKeyRecord(row: RevocableKey): KeyRecord {
  return { ...toApiKey(row), revoked_at: row.revoked_at ? iso(row.revoked_at) : undefined };
}

const listKeys = adminRoute({
  route: "GET /apps/{app}/{mode}/keys",
  access: "person",
  query: v.object({ ...pageFields, limit: v.optional(wholeNumberParam(1, 100), "100") }),
  needs: ["manage"],
  evenSuspended: true,
  async handle({ runtime, scope, query }) {
    return mapPage(await readKeyPage(runtime.sql, scope, query), toKeyRecord);
  },
});

const makeKey = adminRoute({
  route: "POST /apps/{app}/{mode}/keys",
  access: "person",
  status: 201,
  needs: ["manage"],
  body: fields({ scopes: maybe(v.pipe(v.array(KeyScope), v.minLength(1))) }),
  async handle({ user, scope, body, commit }): Promise<NewKey> {
    const { key, row } = await commit((tx) => createKey(tx, scope, { actor: actorOf(user), scopes: body.scopes }));
    return { ...toApiKey(row), key };
  },
});

const endKey = adminRoute({
  route: "DELETE /apps/{app}/{mode}/keys/{id}",
  access: "person",
  needs: ["manage"],
  // A leaked key may be why the app is suspended, and must not work again when it is resumed.
  evenSuspended: true,
  async handle({ keys, user, scope, params, commit }) {
    const row = await commit((tx) => revokeKey(tx, actorOf(user), params.id, scope));
    if (!row) throw errors.notFound("key");
    keys.forget(scope.app_id);
    return toKeyRecord(row);
  },
});

export const keyRoutes = [listKeys, makeKey, endKey];
