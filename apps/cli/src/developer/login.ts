import type { Switchboard } from "@switchboard/client";
import { CommandError } from "./command-error.ts";
import { type ConnectionOptions, clientFor, findService, readKey } from "./connection.ts";
import { quote } from "./describe.ts";
import { readSecret } from "./input.ts";
import { loginsPath, prepareLogins, saveLogin } from "./logins.ts";
import type { Action, Session } from "./run.ts";

interface LoginOptions extends ConnectionOptions {
  claimToken?: string;
  expiredKey?: string;
  showKey?: boolean;
}

async function signIn(client: Switchboard, options: LoginOptions, { terminal, signal }: Session) {
  const started = await client.device.start({
    claim_token: options.claimToken && (await readSecret(options.claimToken)),
    expired_key: options.expiredKey && (await readSecret(options.expiredKey)),
  });
  const { user_code, verification_uri, verification_uri_complete, expires_in } = started;
  terminal.print(
    { status: "pending", user_code, verification_uri, verification_uri_complete, expires_in },
    `Open ${verification_uri_complete}`,
    `and approve the code ${user_code} within ${Math.round(expires_in / 60)} minutes.`,
  );
  const { status, key, app, user, claimed } = await client.device.wait(started, { signal });
  if (key && app) return { key, app, user, claimed, livemode: false };
  const cause = status === "denied" ? "was denied in the browser" : "expired before anyone approved it";
  throw new CommandError(`The sign-in ${cause}.`, "Run `switchboard login` again for a new code.");
}

async function checkKey(url: string, typed: string) {
  const key = await readKey(typed, "--key");
  const { app, livemode } = await clientFor(url, key).app.get();
  return { key, app, livemode, user: undefined, claimed: false };
}

export const login: Action<LoginOptions> = async (options, session) => {
  const { terminal } = session;
  const url = await findService(options);
  await prepareLogins();
  const { key, app, livemode, user, claimed } =
    options.key === undefined ? await signIn(clientFor(url), options, session) : await checkKey(url, options.key);

  await saveLogin(url, key).catch((error) => {
    // The service will never show this key again.
    if (user) terminal.print({ status: "approved", url, key }, `Keep this key, which could not be saved: ${key}`);
    throw error;
  });
  const shown = options.showKey ? key : undefined;
  terminal.print(
    { status: "approved", url, app, livemode, user, claimed, saved_in: loginsPath(), key: shown },
    ...(user ? [`Signed in as ${user.email ?? quote(user.name)}.`] : []),
    ...(claimed ? ["The app is now yours. Its sandbox key has stopped working: give your agent the new one."] : []),
    `Saved a ${livemode ? "live" : "test"} key of ${quote(app.name)} (${app.id}) for ${url} in ${loginsPath()}`,
    ...(shown ? [`Key: ${shown}`] : []),
  );
  if (process.env.SWITCHBOARD_KEY) terminal.note("SWITCHBOARD_KEY is set and comes first: unset it to use this login.");
  return 0;
};
