import { errors } from "@switchboard/shared/contract/errors";
import type { ChannelFailure, Identity } from "../channel.ts";
import { cursorFromNow } from "../socket/cursor.ts";
import { textOf } from "../untrusted.ts";
import { isFinal, toFailure } from "./failures.ts";
import { readTokens, type WebApi } from "./web-api.ts";

export interface Auth {
  team_id: string;
  user_id: string;
  bot_id?: string;
  user?: string;
  team?: string;
}

const SCOPES = [
  ..."chat:write users:read files:read files:write reactions:read reactions:write im:write".split(" "),
  ...["channels", "groups", "im", "mpim"].flatMap((kind) => [`${kind}:history`, `${kind}:read`]),
];

/** Also checks the bot's scopes, and that the app token can open a socket. */
export async function identify(
  api: WebApi,
  credentials: string,
  signal: AbortSignal,
): Promise<Identity | ChannelFailure> {
  const { bot_token, app_token } = readTokens(credentials);
  const auth = await api.as(bot_token, signal)<Auth>("auth.test");
  if (auth.kind !== "ok") return toFailure(auth);
  const { team_id, user_id, user, team, response_metadata } = auth.result;
  if (![team_id, user_id].every((id) => /^\w{2,30}$/.test(textOf(id) ?? "")))
    return { kind: "unavailable", reason: "an answer that is not Slack's" };
  const missing = SCOPES.filter((scope) => response_metadata?.scopes?.includes(scope) === false);
  if (missing.length > 0) return { kind: "unauthorized", reason: `missing_scope ${missing.join(", ")}` };
  const socket = await api.as(app_token, signal)("apps.connections.open");
  if (socket.kind === "error" && (isFinal(socket) || toFailure(socket).kind === "unauthorized"))
    return { kind: "unauthorized", reason: "app_token_refused" };
  if (socket.kind === "lost") return toFailure(socket);
  const username = textOf(user) ?? user_id;
  return {
    kind: "identity",
    vendorId: `${team_id}/${user_id}`,
    displayName: textOf(team) ? `${username} in ${textOf(team)}` : username,
    address: { username, handle: `${team_id}/${user_id}` },
    state: { user: user_id },
    cursor: cursorFromNow(),
  };
}

/** The caller's error for a reason that `identify` gave. */
export function refusal(reason = ""): Error {
  if (reason.startsWith("missing_scope ")) {
    return errors.invalid(
      "bot_token",
      `lacks the scopes ${reason.slice("missing_scope ".length)}`,
      "Add them under OAuth & Permissions, and reinstall the app.",
    );
  }
  return reason === "app_token_refused"
    ? errors.invalid(
        "app_token",
        "cannot open a socket",
        "Turn on Socket Mode, and make an app-level token with the scope connections:write.",
      )
    : errors.invalid("bot_token", "was refused by Slack", "Copy the Bot User OAuth Token from OAuth & Permissions.");
}
