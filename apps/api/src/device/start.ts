import { appOfToken, type Claim, readExpiredKey } from "@switchboard/core/access/claims";
import { createAuthorization, INTERVAL_SECONDS, LIFE_MS } from "@switchboard/core/access/devices";
import { claimErrors } from "@switchboard/core/access/errors";
import { errors } from "@switchboard/shared/contract/errors";
import { MINUTE, SECOND } from "@switchboard/shared/contract/limits";
import { fields, maybe } from "@switchboard/shared/contract/validate";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import * as v from "valibot";
import { spend } from "../auth/rate-limits.ts";
import { PastedSecret } from "../http/query.ts";
import { openRoute } from "../http/route.ts";

const STARTS = { name: "device-starts", limit: 100, windowMs: 10 * MINUTE, refuse: claimErrors.tooManySignIns };

const Proof = fields({ claim_token: maybe(PastedSecret), expired_key: maybe(PastedSecret) });

async function readClaim({ sql, now }: Transaction, proof: v.InferOutput<typeof Proof>): Promise<Claim | undefined> {
  if (proof.claim_token !== undefined && proof.expired_key !== undefined) {
    throw errors.invalid("expired_key", "cannot be sent together with `claim_token`", "Send only `claim_token`.");
  }
  if (proof.claim_token !== undefined) return { app: (await appOfToken(sql, proof.claim_token, "claim_token")).id };
  if (proof.expired_key === undefined) return undefined;
  const key = await readExpiredKey(sql, proof.expired_key, now);
  return { app: key.app_id, proofKey: key.id };
}

export const createDeviceAuthorization = openRoute({
  route: "POST /v1/device/authorizations",
  name: "createDeviceAuthorization",
  summary: "Start a sign-in for a person to approve in a browser, which may claim a sandbox app",
  body: Proof,
  status: 201,
  secret: true,
  answer: v.strictObject({
    device_code: v.string(),
    user_code: v.string(),
    verification_uri: v.string(),
    verification_uri_complete: v.string(),
    interval: v.pipe(v.number(), v.integer()),
    expires_in: v.pipe(v.number(), v.integer()),
  }),
  async handle({ runtime: { config }, limits, network, body, commit }) {
    await spend(limits, STARTS, network);
    return commit(async (tx) => {
      const { deviceCode, userCode } = await createAuthorization(tx, network, await readClaim(tx, body));
      const page = `${config.baseUrl}/admin/device`;
      return {
        device_code: deviceCode,
        user_code: userCode,
        verification_uri: page,
        verification_uri_complete: `${page}?user_code=${userCode}`,
        interval: INTERVAL_SECONDS,
        expires_in: LIFE_MS / SECOND,
      };
    });
  },
});
