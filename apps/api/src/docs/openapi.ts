import { API_VERSION } from "@switchboard/shared/contract/limits";
import { STREAM_PATH } from "../http/server.ts";
import { ROUTES } from "../routes.ts";
import { errorAnswers, HEADERS, PARAMETERS } from "./common.ts";
import { buildSchemas } from "./components.ts";
import type { OpenApi, Operations } from "./document.ts";
import { describeRoute } from "./operations.ts";
import { describeHooks, describeProbe, describeStream, describeWebhook } from "./other-operations.ts";

/** The OpenAPI document, made from the schemas that validate requests. */
export function buildOpenApi(baseUrl: string): OpenApi {
  const { schemas, describe } = buildSchemas(ROUTES.flatMap(({ body, answer }) => (body ? [body, answer] : [answer])));
  const paths: Operations = {};
  for (const route of ROUTES) {
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: describeRoute(route, describe) };
  }
  paths[STREAM_PATH] = { get: describeStream() };
  Object.assign(paths, describeHooks());
  paths["/healthz"] = { get: describeProbe("checkHealth", "Check health", "Whether the process runs.", { 200: "ok" }) };
  paths["/readyz"] = {
    get: describeProbe("checkReadiness", "Check readiness", "Whether the process should be sent requests.", {
      200: "ok",
      503: "unavailable",
    }),
  };
  const tags = new Set(Object.values(paths).flatMap((methods) => Object.values(methods).flatMap(({ tags }) => tags)));

  const document: OpenApi = {
    openapi: "3.1.0",
    info: {
      title: "Switchboard",
      version: API_VERSION,
      description: `Two-way conversations between an AI agent and people. The manual is at ${baseUrl}/docs.`,
    },
    servers: [{ url: baseUrl }],
    security: [{ apiKey: [] }],
    tags: [...tags].map((name) => ({ name })),
    paths,
    webhooks: { event: { post: describeWebhook() } },
    components: {
      schemas,
      parameters: PARAMETERS,
      headers: HEADERS,
      responses: errorAnswers(),
      securitySchemes: { apiKey: { type: "http", scheme: "bearer", description: "An `fk_test_` or `fk_live_` key." } },
    },
  };
  // Drops what is undefined, so that every reader sees what a client sees.
  return JSON.parse(JSON.stringify(document));
}
