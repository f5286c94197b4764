import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import { errors } from "@switchboard/shared/contract/errors";
import type { Hooks } from "../channel.ts";
import type { Pushed } from "../hooks.ts";
import { listOf, pruned, textOf } from "../untrusted.ts";
import { readCredentials } from "./credentials.ts";
import { toActionOutcome } from "./failures.ts";
import type { GraphApi } from "./graph-api.ts";
import type { Change } from "./webhook.ts";

interface Delivery {
  object?: string;
  entry?: { id?: string | number; changes?: Change[] }[];
}

export function createHooks(api: GraphApi): Hooks {
  return {
    // The address itself is set in Meta's console, once for all the numbers of a Meta app.
    async subscribe(credentials, _url, signal) {
      const number = readCredentials(credentials);
      const answer = await api.call(number, {
        path: [number.business_account_id, "subscribed_apps"],
        body: {},
        signal,
      });
      return answer.kind === "ok" ? { kind: "done" } : toActionOutcome(answer);
    },

    verifyToken,

    handshake(credentials, { "hub.mode": mode, "hub.verify_token": token, "hub.challenge": challenge }) {
      const isMeta = mode === "subscribe" && isSame(token, verifyToken(credentials));
      return isMeta && typeof challenge === "string" ? challenge : undefined;
    },

    isGenuine(credentials, { headers, body }) {
      const signature = createHmac("sha256", readCredentials(credentials).app_secret).update(body).digest("hex");
      return isSame(headers["x-hub-signature-256"], `sha256=${signature}`);
    },

    split(body) {
      // A template's id comes as a number, and may have more digits than a double holds.
      const exact = body.toString().replace(/("message_template_id"\s*:\s*)(\d+)(?=\s*[,}])/g, '$1"$2"');
      // Nesting is cut, not refused: one change must not cost the others in its delivery.
      const delivery = pruned<Delivery | null>(JSON.parse(exact));
      if (!Array.isArray(delivery?.entry)) throw errors.invalid("entry", "must be an array");
      if (delivery.object !== "whatsapp_business_account") return [];
      return delivery.entry.flatMap((entry) =>
        listOf(entry?.changes).flatMap((change) => pieceOf(change, metaIdOf(entry.id))),
      );
    },
  };
}

const metaIdOf = (id: unknown) => (typeof id === "number" ? String(id) : textOf(id));

function pieceOf(change: Change | null, account: string | undefined): Pushed[] {
  if (!change?.value) return [];
  const payload = JSON.stringify(change);
  const number = metaIdOf(change.value.metadata?.phone_number_id);
  if (number) return [{ vendorId: number, payload }];
  // A person's message is never for a whole account, whose numbers may belong to different apps.
  return [change.field === "messages" || !account ? { payload } : { vendorAccount: account, payload }];
}

/** Derived, so that connecting again does not undo what was entered in Meta's console. */
function verifyToken(credentials: string): string {
  const { app_secret, phone_number_id } = readCredentials(credentials);
  return createHmac("sha256", app_secret).update(`verify token ${phone_number_id}`).digest("hex").slice(0, 40);
}

function isSame(given: unknown, expected: string): boolean {
  const digest = (text: string) => createHash("sha256").update(text).digest();
  return typeof given === "string" && timingSafeEqual(digest(given), digest(expected));
}
