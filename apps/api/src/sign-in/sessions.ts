import { deleteSession, replaceSession, SESSION_MS, userOfSession } from "@switchboard/core/access/sessions";
import { toUser, type User, type UserRow } from "@switchboard/core/access/users";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { digest, newSecret } from "@switchboard/shared/runtime/secrets";
import { type Transaction, transact } from "@switchboard/shared/runtime/transaction";
import type { FastifyReply, FastifyRequest } from "fastify";
import { defineCookie } from "./cookies.ts";

const cookie = defineCookie("switchboard_session", "/admin", SESSION_MS);

const csrfTokenFor = (token: string) => digest(`csrf/${token}`);

/** Follows from the cookie, which no other site can read, and not from the digest that is stored. */
export const csrfTokenOf = (request: FastifyRequest) => csrfTokenFor(cookie.read(request) ?? "");

export async function findUser({ sql, clock, config }: Runtime, request: FastifyRequest): Promise<User | undefined> {
  const token = cookie.read(request);
  if (!token) return undefined;
  const row = await userOfSession(sql, token, clock.now());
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

export async function endSession({ sql, config }: Runtime, request: FastifyRequest, reply: FastifyReply) {
  await deleteSession(sql, cookie.read(request) ?? "");
  cookie.clear(config, reply);
}
