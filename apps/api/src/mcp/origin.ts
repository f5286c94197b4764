import { ServiceError } from "@switchboard/shared/contract/service-error";
import { isLoopback } from "@switchboard/shared/util/addresses";

/** The protocol's guard against DNS rebinding. Only a web page can do that, so a desktop client's own scheme passes. */
export function checkOrigin(baseUrl: string, origin: string | undefined): void {
  if (!origin || !/^https?:/i.test(origin)) return;
  const host = URL.canParse(origin) ? new URL(origin).hostname : "";
  if (host === new URL(baseUrl).hostname || isLoopback(host)) return;
  throw new ServiceError({
    type: "permission",
    message: "The `Origin` header names another site, whose pages may not call the MCP server.",
    hint: "Call it from a program that sends no `Origin`, or from a page at the service's BASE_URL.",
  });
}
