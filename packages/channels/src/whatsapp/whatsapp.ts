import type { SenderState } from "@switchboard/shared/contract/resources";
import type { Channel, ChannelFailure, Identity } from "../channel.ts";
import type { News } from "../news.ts";
import { textOf } from "../untrusted.ts";
import { readCredentials } from "./credentials.ts";
import { toFailure } from "./failures.ts";
import { createGraphApi, FOREIGN_ANSWER } from "./graph-api.ts";
import { createHooks } from "./hooks.ts";
import { ABILITIES } from "./limits.ts";
import { createOutbound } from "./outbound.ts";
import { phoneOf, readAddress } from "./people.ts";
import { planContent } from "./plan.ts";
import { createReceiving } from "./receiving.ts";
import type { Roots } from "./roots.ts";
import { listTemplates, submitTemplate } from "./templates.ts";

const RATINGS = ["green", "yellow", "red"] as const;
const NO_SUCH_OBJECT = 100;

export function createWhatsApp(roots: Roots): Channel {
  const api = createGraphApi(roots);

  async function identify(credentials: string, signal: AbortSignal): Promise<Identity | ChannelFailure> {
    const number = readCredentials(credentials);
    const answer = await api.call<Record<string, string | undefined>>(number, {
      path: [number.phone_number_id],
      query: { fields: "display_phone_number,verified_name,quality_rating" },
      signal,
    });
    if (answer.kind === "error" && answer.code === NO_SUCH_OBJECT) {
      return { kind: "unauthorized", reason: "number_not_found" };
    }
    if (answer.kind !== "ok") return toFailure(answer);
    const { display_phone_number, verified_name, quality_rating } = answer.result;
    const phone = phoneOf(display_phone_number);
    if (!phone) return toFailure(FOREIGN_ANSWER);
    // A new number has no rating yet.
    const rating = RATINGS.find((it) => it === textOf(quality_rating)?.toLowerCase());
    const state: SenderState = rating ? { quality_rating: rating } : {};
    return {
      kind: "identity",
      vendorId: number.phone_number_id,
      vendorAccount: number.business_account_id,
      displayName: textOf(verified_name) ?? phone,
      address: { phone },
      state,
    };
  }

  return {
    traits: { windowMs: 24 * 3_600_000, proofWaitMs: 20_000, typingLastsMs: 25_000 },
    abilities: () => ABILITIES,
    readAddress,
    link: ({ phone = "" }, joinCode) =>
      `https://wa.me/${phone.slice(1)}${joinCode ? `?text=${encodeURIComponent(`join ${joinCode}`)}` : ""}`,
    identify,
    hooks: createHooks(api),

    checkUp: {
      everyMs: 5 * 60_000,
      async ask(credentials, signal) {
        const identity = await identify(credentials, signal);
        if (identity.kind !== "identity") return identity;
        const news: News[] = [{ kind: "state", state: identity.state ?? {} }];
        // A token may be allowed to send but not to manage templates, which is no reason to stop the sender.
        const templates = await listTemplates(api, readCredentials(credentials), signal);
        if (templates) news.push({ kind: "templates", templates });
        return { kind: "findings", news };
      },
    },

    plan: planContent,
    submitTemplate: (credentials, draft, signal) => submitTemplate(api, readCredentials(credentials), draft, signal),
    ...createReceiving(api),
    ...createOutbound(api),
    close: api.close,
  };
}
