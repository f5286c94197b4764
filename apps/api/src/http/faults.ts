import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { type ErrorObject, ServiceError, toErrorObject } from "@switchboard/shared/contract/service-error";
import { isOutage } from "@switchboard/shared/postgres/database";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { apiMetrics } from "../metrics.ts";

/** What the client is told about anything thrown. Only a fault of our own is logged in full. */
export function describeFault(runtime: Runtime, error: unknown, requestId: Id<"req">): ErrorObject {
  const known = recognise(error);
  if (!known) runtime.log.error({ err: error, request_id: requestId }, "A request met an unexpected fault");
  const { refusal } = known ?? errors.internal();
  apiMetrics(runtime).refused(requestId, refusal);
  return toErrorObject(refusal, runtime.config.baseUrl, requestId);
}

function recognise(error: unknown): ServiceError | undefined {
  if (error instanceof ServiceError) return error;
  const { code, statusCode } = error as { code?: string; statusCode?: number };
  if (code === "FST_ERR_BAD_URL") return errors.malformedRequest("has a path that is not valid percent-encoding");
  if (statusCode !== undefined && statusCode < 500) return errors.malformedRequest("is incomplete or malformed");
  return isOutage(error) ? errors.unavailable() : undefined;
}
