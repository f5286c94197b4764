import { Broadcast, BroadcastRecipient } from "@switchboard/shared/contract/broadcasts";
import { Capabilities } from "@switchboard/shared/contract/capabilities";
import { Content, ContentInput } from "@switchboard/shared/contract/content";
import { Event, EventType } from "@switchboard/shared/contract/events";
import { StoredFile } from "@switchboard/shared/contract/files";
import { ClientFrame, ServerFrame } from "@switchboard/shared/contract/frames";
import { Invite } from "@switchboard/shared/contract/invites";
import {
  Account,
  Allowance,
  ApiKey,
  App,
  Contact,
  Conversation,
  Message,
  Sender,
} from "@switchboard/shared/contract/resources";
import { Metadata, WebhookReply } from "@switchboard/shared/contract/send";
import { ErrorObject } from "@switchboard/shared/contract/service-error";
import { Template } from "@switchboard/shared/contract/templates";
import { Trace, TraceStep } from "@switchboard/shared/contract/trace";
import { Turn, TurnMessage } from "@switchboard/shared/contract/turns";
import { WebhookAttempt, WebhookDelivery, WebhookEndpoint } from "@switchboard/shared/contract/webhooks";
import * as v from "valibot";
import { noteFields, SCHEMA_NOTES } from "./field-notes.ts";
import { convertSchemas, type Direction, type JsonSchema, refTo } from "./json-schema.ts";

const NAMED: Record<Direction, Record<string, v.GenericSchema>> = {
  answer: {
    Turn,
    TurnMessage,
    Message,
    Content,
    Conversation,
    Contact,
    Sender,
    Invite,
    Broadcast,
    BroadcastRecipient,
    Capabilities,
    StoredFile,
    Template,
    Event,
    EventType,
    WebhookEndpoint,
    WebhookDelivery,
    WebhookAttempt,
    Trace,
    TraceStep,
    App,
    Account,
    ApiKey,
    Allowance,
    Error: ErrorObject,
    ErrorAnswer: v.strictObject({ error: ErrorObject }),
    ServerFrame,
  },
  request: { ClientFrame, ContentInput, Metadata, WebhookReply },
};

export type Describe = (schema: v.GenericSchema, direction: Direction) => JsonSchema;

/** The document's named schemas, and a way to describe each of `used` in terms of them. */
export function buildSchemas(used: v.GenericSchema[]): { schemas: Record<string, JsonSchema>; describe: Describe } {
  const { define, use } = convertSchemas({ ...NAMED.answer, ...NAMED.request }, used);
  const schemas: Record<string, JsonSchema> = {};
  for (const direction of ["answer", "request"] as const) {
    for (const [name, schema] of Object.entries(NAMED[direction])) {
      const described = { description: SCHEMA_NOTES[name], ...noteFields(define(schema, direction), name) };
      Object.assign(schemas, nameVariants(name, described));
    }
  }
  return { schemas, describe: (schema, direction) => noteFields(use(schema, direction), "") };
}

/** Gives each member of a union on `type` a name, such as `MessageSentEvent`, which code generators need. */
function nameVariants(name: string, schema: JsonSchema): Record<string, JsonSchema> {
  const variants = (schema.oneOf ?? []).map((option) => {
    const type = String(option.properties?.type?.const);
    return { type, option, name: type.replace(/(?:^|[._])(\w)/g, (_, first) => first.toUpperCase()) + name };
  });
  if (variants.length === 0) return { [name]: schema };
  const mapping = Object.fromEntries(variants.map(({ type, name }) => [type, refTo(name).$ref]));
  const oneOf = variants.map(({ name }) => refTo(name));
  return {
    [name]: { ...schema, oneOf, discriminator: { propertyName: "type", mapping } },
    ...Object.fromEntries(variants.map(({ name, option }) => [name, option])),
  };
}
