import { createKey, type RevocableKey, readKeyPage, revokeKey, toApiKey } from "@switchboard/core/access/keys";
import { mapPage } from "@switchboard/core/paging/pages";
import type { KeyRecord, NewKey } from "@switchboard/shared/contract/admin";
import { errors } from "@switchboard/shared/contract/errors";
import { iso } from "@switchboard/shared/runtime/clock";
import * as v from "valibot";
import { pageFields, wholeNumberParam } from "../../http/paging.ts";
import { adminRoute } from "../route.ts";
import { actAs, ownedMode } from "./owned.ts";

function toKeyRecord(row: RevocableKey): KeyRecord {
  return { ...toApiKey(row), revoked_at: row.revoked_at ? iso(row.revoked_at) : undefined };
}

const listKeys = adminRoute({
  route: "GET /apps/{app}/{mode}/keys",
  access: "person",
  query: v.object({ ...pageFields, limit: v.optional(wholeNumberParam(1, 100), "100") }),
  async handle({ runtime, user, params, query }) {
    const { scope } = await ownedMode(runtime, user, params);
    return mapPage(await readKeyPage(runtime.sql, scope, query), toKeyRecord);
  },
});

const makeKey = adminRoute({
  route: "POST /apps/{app}/{mode}/keys",
  access: "person",
  status: 201,
  async handle({ runtime, user, params, commit }): Promise<NewKey> {
    const { scope } = await actAs(runtime, user, params);
    const { key, row } = await commit((tx) => createKey(tx, scope));
    return { ...toApiKey(row), key };
  },
});

const endKey = adminRoute({
  route: "DELETE /apps/{app}/{mode}/keys/{id}",
  access: "person",
  async handle({ runtime, keys, user, params, commit }) {
    // A leaked key may be why the app is suspended, and must not work again when it is resumed.
    const { scope } = await ownedMode(runtime, user, params);
    const row = await commit((tx) => revokeKey(tx, params.id, scope));
    if (!row) throw errors.notFound("key");
    keys.forget(scope.app_id);
    return toKeyRecord(row);
  },
});

export const keyRoutes = [listKeys, makeKey, endKey];
