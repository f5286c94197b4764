import { chatPageOf } from "@switchboard/channels/telegram/settings";
import { signInErrors } from "@switchboard/core/access/errors";
import { previewLink, redeemLink } from "@switchboard/core/access/login-links";
import { acceptInvite, findInvite } from "@switchboard/core/access/member-invites";
import type { User } from "@switchboard/core/access/users";
import type { SessionInfo } from "@switchboard/shared/contract/admin";
import type { InvitePreview } from "@switchboard/shared/contract/teams";
import { filledText, maybe } from "@switchboard/shared/contract/validate";
import * as v from "valibot";
import type { RateLimits } from "../auth/rate-limits.ts";
import type { Services } from "../services/services.ts";
import { countAttempt } from "../sign-in/attempts.ts";
import { listProviders } from "../sign-in/providers.ts";
import { csrfTokenOf, endSession, startSession } from "../sign-in/sessions.ts";
import { adminRoute } from "./route.ts";

const LinkBody = v.object({ token: v.pipe(v.string("must be the link's token"), v.trim()) });

function describeSession(
  { runtime: { config }, channels }: Pick<Services, "runtime" | "channels">,
  session?: { user: User; csrfToken: string },
): SessionInfo {
  const user = session?.user;
  return {
    user: user && {
      id: user.id,
      name: user.name,
      email: user.email ?? undefined,
      provider: user.provider,
      is_operator: user.is_operator,
      is_guest: user.account_id === null,
    },
    csrf_token: session?.csrfToken,
    providers: listProviders(config).map(({ id, name }) => ({ id, name })),
    base_url: config.baseUrl,
    channels: [...channels.names],
    simulator_url: user && chatPageOf(config),
  };
}

async function admitAttempt(limits: RateLimits, network: string): Promise<void> {
  const waitMs = await countAttempt(limits, network);
  if (waitMs !== undefined) throw signInErrors.tooManyAttempts(waitMs);
}

export const sessionRoutes = [
  adminRoute({
    route: "GET /session",
    access: "anyone",
    handle: async ({ runtime, channels, user, request }) =>
      describeSession({ runtime, channels }, user && { user, csrfToken: csrfTokenOf(request) }),
  }),

  adminRoute({
    route: "POST /session/link/preview",
    access: "anyone",
    body: LinkBody,
    async handle({ runtime, limits, network, body }) {
      await admitAttempt(limits, network);
      const { email, operator } = await previewLink(runtime, body.token);
      return { email: email ?? undefined, operator };
    },
  }),

  adminRoute({
    route: "POST /session/link",
    access: "anyone",
    body: LinkBody,
    async handle({ runtime, channels, limits, network, body, request, reply }) {
      await admitAttempt(limits, network);
      return describeSession(
        { runtime, channels },
        await startSession(runtime, request, reply, (tx) => redeemLink(tx, body.token)),
      );
    },
  }),

  adminRoute({
    route: "POST /session/invite/preview",
    access: "anyone",
    body: LinkBody,
    async handle({ runtime, limits, network, body }): Promise<InvitePreview> {
      await admitAttempt(limits, network);
      const { team, role, member } = await findInvite(runtime.sql, body.token, runtime.clock.now());
      return { team, role, member: member ?? undefined };
    },
  }),
  adminRoute({
    route: "POST /session/invite",
    access: "anyone",
    body: v.object({ ...LinkBody.entries, name: maybe(v.pipe(filledText(80), v.trim())) }),
    async handle({ runtime, channels, limits, network, user, body, request, reply }) {
      await admitAttempt(limits, network);
      return describeSession(
        { runtime, channels },
        await startSession(runtime, request, reply, (tx) => acceptInvite(tx, body.token, user, body.name)),
      );
    },
  }),
  adminRoute({
    route: "DELETE /session",
    access: "anyone",
    async handle({ runtime, channels, request, reply }) {
      await endSession(runtime, request, reply);
      return describeSession({ runtime, channels });
    },
  }),
];
