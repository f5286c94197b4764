import type { Id } from "@switchboard/shared/contract/ids";
import { DAY } from "@switchboard/shared/contract/limits";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { digest, newSecret } from "@switchboard/shared/runtime/secrets";
import { type Transaction, transact } from "@switchboard/shared/store/transaction";
import type { FastifyReply, FastifyRequest } from "fastify";
import { defineCookie } from "./cookies.ts";
import { toUser, type User, type UserRow } from "./people.ts";

const SESSION_MS = 14 * DAY;
const cookie = defineCookie("switchboard_session", "/admin", SESSION_MS);

const csrfTokenFor = (token: string) => digest(`csrf/${token}`);

/** Follows from the cookie, which no other site can read, and not from the digest that is stored. */
export const csrfTokenOf = (request: FastifyRequest) => csrfTokenFor(cookie.read(request) ?? "");

export async function findUser({ sql, clock, config }: Runtime, request: FastifyRequest): Promise<User | undefined> {
  const token = cookie.read(request);
  if (!token) return undefined;
  const [row] = await sql<UserRow[]>`
    select u.* from sessions s join users u on u.id = s.user_id
    where s.hash = ${digest(token)} and s.expires_at > ${iso(clock.now())}`;
  return row && toUser(config, row);
}

/** Signs in whoever `identify` gives, in its transaction. The browser's earlier session ends. */
export async function startSession(
  runtime: Runtime,
  request: FastifyRequest,
  reply: FastifyReply,
  identify: (tx: Transaction) => Promise<UserRow>,
): Promise<{ user: User; csrfToken: string }> {
  const token = newSecret("fses_");
  const row = await transact(runtime, async (tx) => {
    const person = await identify(tx);
    await replaceSession(tx, cookie.read(request), token, person.id);
    return person;
  });
  cookie.set(runtime.config, reply, token);
  return { user: toUser(runtime.config, row), csrfToken: csrfTokenFor(token) };
}

async function replaceSession({ sql, now }: Transaction, old: string | undefined, token: string, user: Id<"usr">) {
  if (old) await sql`delete from sessions where hash = ${digest(old)}`;
  await sql`insert into sessions (hash, user_id, expires_at) values (${digest(token)}, ${user}, ${iso(now + SESSION_MS)})`;
}

export async function endSession({ sql, config }: Runtime, request: FastifyRequest, reply: FastifyReply) {
  await sql`delete from sessions where hash = ${digest(cookie.read(request) ?? "")}`;
  cookie.clear(config, reply);
}
