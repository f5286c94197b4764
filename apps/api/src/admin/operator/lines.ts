import { findApp } from "@switchboard/core/access/apps";
import { auditLine } from "@switchboard/core/access/audit";
import { actorOf } from "@switchboard/core/access/members";
import { connectLine, disconnectLine, listLines, toLine } from "@switchboard/core/senders/lines";
import type { OperatorLine } from "@switchboard/shared/contract/admin";
import { errors } from "@switchboard/shared/contract/errors";
import { idSchema } from "@switchboard/shared/contract/ids";
import { fields, filledText, maybe } from "@switchboard/shared/contract/validate";
import * as v from "valibot";
import { adminRoute } from "../route.ts";

const list = adminRoute({
  route: "GET /operator/lines",
  access: "operator",
  async handle({ runtime: { sql }, channels }) {
    return { data: (await listLines(sql)).map((line) => toLine(line, channels)), has_more: false };
  },
});

const connect = adminRoute({
  route: "POST /operator/lines",
  access: "operator",
  body: fields({
    app: maybe(v.pipe(filledText(64), v.trim())),
    url: filledText(2048),
    password: filledText(1024),
    can_start: maybe(v.boolean()),
    restores: maybe(idSchema("snd")),
    take_over: maybe(v.boolean()),
  }),
  status: 201,
  async handle({
    runtime,
    channels,
    user,
    body: { app: id, url, password, can_start: canStart, restores, take_over: takeOver },
  }): Promise<OperatorLine> {
    const app = id ? await findApp(runtime.sql, id) : null;
    if (app === undefined) throw errors.notFound("app", "app");
    const line = await connectLine(runtime, channels, {
      app: app?.id ?? null,
      url,
      password,
      canStart,
      restores,
      takeOver,
    });
    await auditLine(runtime, line, actorOf(user), "sender.connected");
    return toLine(line, channels);
  },
});

const disconnect = adminRoute({
  route: "DELETE /operator/lines/{id}",
  access: "operator",
  async handle({ runtime, channels, user, params }): Promise<OperatorLine> {
    const line = await disconnectLine(runtime, channels, params.id);
    if (!line) throw errors.notFound("line");
    await auditLine(runtime, line, actorOf(user), "sender.disconnected");
    return toLine(line, channels);
  },
});

export const lineRoutes = [list, connect, disconnect];
