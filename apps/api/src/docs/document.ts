import type { JsonSchema } from "./json-schema.ts";

// The part of OpenAPI 3.1 that the document uses.

export interface Reference {
  $ref: string;
}

export interface Header {
  description?: string;
  required?: boolean;
  schema: JsonSchema;
}

export interface Parameter extends Header {
  name: string;
  in: "path" | "query" | "header";
}

export type Content = Record<string, { schema: JsonSchema }>;

export interface Answer {
  description: string;
  headers?: Record<string, Reference>;
  content?: Content;
}

export interface Operation {
  operationId: string;
  tags: [string];
  summary: string;
  description: string;
  security?: Record<string, never[]>[];
  parameters?: (Parameter | Reference)[];
  requestBody?: { required: boolean; content: Content };
  responses: Record<string, Answer | Reference>;
  /** OpenAPI has no words for what a WebSocket carries. */
  "x-frames"?: { server: JsonSchema; client: JsonSchema };
}

export type Operations = Record<string, Record<string, Operation>>;

export interface OpenApi {
  openapi: string;
  info: { title: string; version: string; description: string };
  servers: [{ url: string }];
  security: Record<string, never[]>[];
  tags: { name: string }[];
  paths: Operations;
  webhooks: Operations;
  components: {
    schemas: Record<string, JsonSchema>;
    parameters: Record<string, Parameter>;
    headers: Record<string, Header>;
    responses: Record<string, Answer>;
    securitySchemes: Record<string, object>;
  };
}

export const asJson = (schema: JsonSchema): Content => ({ "application/json": { schema } });

/** What a reference points to, or the thing itself. */
export function resolve<T extends object>(document: OpenApi, thing: T | Reference): T {
  if (!("$ref" in thing) || !thing.$ref) return thing as T;
  const [, , section, name] = thing.$ref.split("/") as [string, string, keyof OpenApi["components"], string];
  return document.components[section][name] as T;
}
