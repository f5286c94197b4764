import { randomBytes, randomInt } from "node:crypto";
import type { FastifyInstance } from "fastify";
import * as v from "valibot";
import type { Table } from "../phones/table.ts";
import { anyText, flag, readBody, wholeNumber } from "../script/input.ts";
import type { Mac } from "./mac.ts";
import type { Line } from "./model.ts";
import { address } from "./person-fields.ts";

const settings = {
  handle: v.optional(address),
  password: v.optional(v.pipe(anyText, v.nonEmpty("must not be empty"))),
  private_api: flag,
  helper_connected: flag,
  down: flag,
  webhooks: flag,
  auto_deliver: flag,
  echo_first: flag,
  replies_hang: flag,
};

const newLineFields = { ...settings, macos: v.optional(wholeNumber(11, 99)) };

export function addLineRoutes(app: FastifyInstance, lines: Table<Line>, macOf: (id: string) => Mac): void {
  const view = (line: Line, host: string) => ({ ...line, url: `http://${host}/relay/${line.id}` });

  app.get("/lines", async (request) => ({ data: lines.all().map((line) => view(line, request.host)) }));

  app.post("/lines", async (request, reply) => {
    const id = `line_${randomBytes(6).toString("hex")}`;
    const line = lines.set(id, {
      id,
      handle: `+1555${randomInt(1_000_000, 10_000_000)}`,
      password: randomBytes(12).toString("hex"),
      macos: 15,
      private_api: true,
      helper_connected: true,
      down: false,
      webhooks: true,
      auto_deliver: true,
      echo_first: false,
      replies_hang: false,
      ...readBody(newLineFields, request.body),
    });
    reply.code(201);
    return view(line, request.host);
  });

  app.patch<{ Params: { id: string } }>("/lines/:id", async (request) => {
    const mac = macOf(request.params.id);
    const line = lines.set(mac.line.id, { ...mac.line, ...readBody(settings, request.body) });
    if (line.down) mac.watcher.forget();
    return view(line, request.host);
  });
}
