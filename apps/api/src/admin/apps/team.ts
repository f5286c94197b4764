// A team is an account's members, and is reached through any of the account's apps.

import { findAccount } from "@switchboard/core/access/apps";
import { readAudit } from "@switchboard/core/access/audit";
import { inviteMember, readInvites, withdrawInvite } from "@switchboard/core/access/member-invites";
import { changeMember, readTeam } from "@switchboard/core/access/members";
import { releaseTaken } from "@switchboard/core/conversations/conversations";
import { errors } from "@switchboard/shared/contract/errors";
import { MemberRole } from "@switchboard/shared/contract/rights";
import type { Team } from "@switchboard/shared/contract/teams";
import { fields } from "@switchboard/shared/contract/validate";
import { iso } from "@switchboard/shared/runtime/clock";
import * as v from "valibot";
import { pageFields } from "../../http/paging.ts";
import { adminRoute } from "../route.ts";

const OWNERS = { access: "person", needs: ["own"], evenSuspended: true } as const;

const showTeam = adminRoute({
  route: "GET /apps/{app}/team",
  ...OWNERS,
  needs: ["manage"],
  async handle({ runtime: { sql, clock }, app: { account_id } }): Promise<Team> {
    const [account, members, invites] = await Promise.all([
      findAccount(sql, account_id),
      readTeam(sql, account_id),
      readInvites(sql, account_id, clock.now()),
    ]);
    return {
      name: account?.name ?? "",
      members: members.map(({ id, name, email, role, account_id, joined_at }) => ({
        id,
        name,
        email: email ?? undefined,
        role,
        is_guest: account_id === null,
        created_at: iso(joined_at),
      })),
      invites: invites.map(({ id, role, expires_at }) => ({ id, role, expires_at: iso(expires_at) })),
    };
  },
});

const invite = adminRoute({
  route: "POST /apps/{app}/team/invites",
  ...OWNERS,
  body: fields({ role: MemberRole }),
  status: 201,
  async handle({ app, user, body, commit }) {
    if (app.ownerless === "sandbox")
      throw errors.invalid("app", "has not been claimed, and so has no team", "Open its claim link first.");
    return commit((tx) => inviteMember(tx, app.account_id, user, body));
  },
});

const uninvite = adminRoute({
  route: "DELETE /apps/{app}/team/invites/{id}",
  ...OWNERS,
  handle: ({ app, user, params, commit }) =>
    commit((tx) => withdrawInvite(tx, app.account_id, user, params.id)).then(() => ({})),
});

const signInLink = adminRoute({
  route: "POST /apps/{app}/team/members/{id}/link",
  ...OWNERS,
  status: 201,
  handle: ({ app, user, params, commit }) =>
    commit((tx) => inviteMember(tx, app.account_id, user, { guest: params.id })),
});

const setRole = adminRoute({
  route: "PATCH /apps/{app}/team/members/{id}",
  ...OWNERS,
  body: fields({ role: MemberRole }),
  handle: ({ app, user, params, body, commit }) =>
    commit((tx) => changeMember(tx, app.account_id, user, params.id, body.role)).then(() => ({})),
});

const remove = adminRoute({
  route: "DELETE /apps/{app}/team/members/{id}",
  ...OWNERS,
  handle: ({ app, user, params, commit }) =>
    commit(async (tx) => {
      const { name } = await changeMember(tx, app.account_id, user, params.id, undefined);
      await releaseTaken(tx.sql, app.account_id, name);
      return {};
    }),
});

const listAudit = adminRoute({
  route: "GET /apps/{app}/team/audit",
  ...OWNERS,
  needs: ["manage"],
  query: v.object({ after: pageFields.after, limit: pageFields.limit }),
  handle: ({ runtime, app, query }) => readAudit(runtime.sql, app.account_id, query),
});

export const teamRoutes = [showTeam, invite, uninvite, signInLink, setRole, remove, listAudit];
