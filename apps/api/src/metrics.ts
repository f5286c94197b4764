import { codeOf, ifDebugging, perRuntime, refusalCounter } from "@switchboard/core/metrics/instruments";
import type { Id } from "@switchboard/shared/contract/ids";
import { type Refusal, statusOf } from "@switchboard/shared/contract/service-error";
import type { FastifyInstance } from "fastify";

/** What the api counts and logs. A raw path is never among it: it may hold a key or a signed link. */
export const apiMetrics = perRuntime(({ metrics, log, config }) => {
  const debug = ifDebugging(log);
  const requests = metrics.counter("switchboard_http_requests_total", "HTTP answers.", "method", "route", "status");
  const durations = metrics.histogram("switchboard_http_seconds", "Time to answer a request.", "method", "route");
  const countRefusal = refusalCounter(metrics, "api");

  return {
    replyRefused: refusalCounter(metrics, "reply"),

    watchRequests(server: FastifyInstance) {
      if (!config.metricsPort && !debug) return;
      server.addHook("onResponse", (request, reply, done) => {
        const template = request.routeOptions.url;
        const route = template ?? "unmatched";
        const method = template ? request.method : "any";
        const { statusCode: status, elapsedTime: ms } = reply;
        requests.labels(method, route, String(status)).inc();
        durations.labels(method, route).observe(ms / 1000);
        debug?.debug({ request_id: request.id, method, route, status, ms: Math.round(ms) }, "Answered a request");
        done();
      });
    },

    watchStreams(open: ReadonlySet<unknown>) {
      metrics.watch("switchboard_streams_open", "Open WebSocket streams.", () => open.size);
    },

    submitted(request_id: Id<"req">, app: Id<"app">, message: Id<"msg">) {
      debug?.debug({ request_id, app, message }, "Passed a send to the gate");
    },

    /** A refusal's own words stay out of the log, since they may quote the request. */
    refused(request_id: Id<"req">, refusal: Refusal) {
      countRefusal(refusal);
      log.info(
        { request_id, status: statusOf(refusal), type: refusal.type, code: codeOf(refusal) },
        "Refused a request",
      );
    },
  };
});
