import { randomBytes } from "node:crypto";
import * as v from "valibot";

/** Each code's title, and its HTTP status unless that is 400. Throttling is 400 too. */
const CODES: Record<number, [title: string, status?: number]> = {
  0: ["AuthException", 401],
  2: ["Service temporarily unavailable", 503],
  3: ["Capability or permissions issue", 500],
  4: ["Application request limit reached"],
  10: ["Permission denied", 403],
  33: ["Parameter value is not valid"],
  100: ["Invalid parameter"],
  190: ["Invalid OAuth access token", 401],
  368: ["Temporarily blocked for policies violations", 403],
  80007: ["Rate limit issues"],
  80008: ["Too many calls to this WhatsApp Business account"],
  130429: ["Rate limit hit"],
  130472: ["User's number is part of an experiment"],
  130497: ["Business account is restricted from messaging users in this country", 403],
  131000: ["Something went wrong", 500],
  131005: ["Access denied", 403],
  131008: ["Required parameter is missing"],
  131009: ["Parameter value is not valid"],
  131016: ["Service unavailable", 500],
  131021: ["Recipient cannot be sender"],
  131026: ["Message undeliverable"],
  131030: ["Recipient phone number not in allowed list"],
  131031: ["Business account has been locked", 403],
  131042: ["Business eligibility payment issue"],
  131045: ["Incorrect certificate", 500],
  131047: ["Re-engagement message"],
  131048: ["Spam rate limit hit"],
  131049: ["Not delivered to maintain healthy ecosystem engagement"],
  131050: ["User has stopped marketing messages"],
  131051: ["Unsupported message type"],
  131052: ["Media download error"],
  131053: ["Media upload error"],
  131056: ["(Business Account, Consumer Account) pair rate limit hit"],
  131057: ["Account in maintenance mode", 500],
  131062: ["This message cannot be sent to a user id"],
  132000: ["Number of parameters does not match the expected number of params"],
  132001: ["Template name does not exist in the translation", 404],
  132012: ["Parameter format does not match format in the created template"],
  132015: ["Template is paused"],
  132016: ["Template is disabled"],
  132018: ["There is an issue with the parameters in your template"],
  133004: ["Server temporarily unavailable", 503],
  133010: ["Account not registered"],
  2388299: ["Leading or trailing params not allowed"],
};

function describe(code: number): [title: string, status?: number] {
  return CODES[code] ?? (code >= 200 && code <= 299 ? ["Permissions error", 403] : ["Unknown error"]);
}

/** A refusal by the Graph API. */
export class GraphError extends Error {
  readonly code: number;
  readonly statusCode: number;
  readonly details: string | undefined;

  constructor(code: number, details?: string, status?: number) {
    const [title, usualStatus = 400] = describe(code);
    super(`(#${code}) ${title}`);
    this.code = code;
    this.statusCode = status ?? usualStatus;
    this.details = details;
  }

  body() {
    const { message, code, details } = this;
    const error_data = details === undefined ? undefined : { messaging_product: "whatsapp", details };
    return {
      error: { message, type: "OAuthException", code, error_data, fbtrace_id: randomBytes(12).toString("base64url") },
    };
  }
}

/** An error as webhooks carry it. */
export function webhookError(code: number) {
  const [title] = describe(code);
  const details = code === 131047 ? "More than 24 hours have passed since the customer last wrote." : `${title}.`;
  return { code, title, message: title, error_data: { details } };
}

/** A limit's own message is its detail and gets 131009; a wrong shape gets 100. */
export function parseParams<Schema extends v.GenericSchema>(schema: Schema, input: unknown): v.InferOutput<Schema> {
  const result = v.safeParse(schema, input, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const path = v.getDotPath(issue) ?? "body";
  if (issue.input === undefined) throw new GraphError(100, `The parameter ${path} is required.`);
  throw new GraphError(issue.kind === "validation" ? 131009 : 100, `Param ${path}: ${issue.message}`);
}

/** Meta does not say what a character is, so this counts UTF-16 units, the stricter reading. */
export function limitedText(max: number) {
  return v.pipe(
    v.string(),
    v.check((text) => text.trim() !== "", "must not be empty"),
    v.maxLength(max, `must be at most ${max} characters long`),
  );
}
