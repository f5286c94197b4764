import { createKey } from "@switchboard/core/access/keys";
import { transact } from "@switchboard/shared/runtime/transaction";
import { adminClient } from "./sign-in.ts";

export async function keyWith(cluster, app, scopes, livemode = true) {
  const { key } = await transact(cluster.runtime, (tx) => createKey(tx, { app_id: app, livemode }, { scopes }));
  return cluster.client(key);
}

/** Opens an invitation's link, as someone signed in or as a newcomer with a name. Gives their client, or else the refusal. */
export async function accept(cluster, url, who) {
  await cluster.runtime.redis.del(cluster.runtime.redisKey("rate:sign-in:127.0.0.1"));
  const [client, name] = typeof who === "string" ? [adminClient(cluster.url), who] : [who];
  const answer = await client.post("/session/invite", { token: url.split("#token=")[1], name });
  if (answer.status !== 200) return answer;
  return {
    ...adminClient(cluster.url, {
      cookie: answer.headers["set-cookie"].split(";")[0],
      csrfToken: answer.body.csrf_token,
    }),
    user: answer.body.user,
  };
}

/** A new member of an `ownerWithApp`'s team. */
export async function member(cluster, { person, path }, role, who = "Sam") {
  return accept(cluster, (await person.post(`${path}/team/invites`, { role })).body.url, who);
}
