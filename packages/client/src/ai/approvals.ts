// A tool call that waits for approval is kept in the metadata of its buttons, and so is its result. The agent stores nothing.
import { asSchema, type ToolSet } from "ai";
import type { Switchboard } from "../client.ts";
import type { Message } from "../generated/types.ts";
import type { Turn } from "../turns/turn.ts";

export interface ToolCall {
  toolCallId: string;
  toolName: string;
  input: unknown;
}

export interface ApprovalOptions {
  /** The question above the buttons, as plain text. By default it is the tool's name and its input. */
  ask?(call: ToolCall): string;
  /** By default "Approve" and "Decline". `done` is sent if the model fails after an approved tool has succeeded. */
  labels?: { approve?: string; decline?: string; done?: string };
}

type Metadata = Record<string, string>;

const APPROVE = "approve";
const IN_DOUBT =
  "The agent was stopped while this ran, so it may or may not have taken effect. Say so, and do not call it again unasked.";
/** Metadata holds 20 values of 500 characters. One is the outcome. */
const PIECES = { tool_call: 12, tool_result: 7 };
type Field = keyof typeof PIECES;

const piecesOf = (text: string) => text.match(/.{1,500}/gsu) ?? [];
const pack = (field: Field, text: string): Metadata =>
  Object.fromEntries(
    piecesOf(text)
      .slice(0, PIECES[field])
      .map((piece, index) => [`${field}_${index}`, piece]),
  );
const unpack = (field: Field, metadata: Metadata = {}) =>
  Array.from({ length: PIECES[field] }, (_, index) => metadata[`${field}_${index}`] ?? "").join("");

function describe({ toolName, input }: ToolCall): string {
  const lines = Object.entries(Object(input)).map(
    ([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  return [`May I ${toolName.replace(/_|(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase()}?`, ...lines].join("\n");
}

export async function askApproval(
  turn: Turn,
  { toolCallId, toolName, input }: ToolCall,
  { ask = describe, labels }: ApprovalOptions,
): Promise<void> {
  const call = { toolCallId, toolName, input };
  const stored = JSON.stringify(call);
  if (piecesOf(stored).length > PIECES.tool_call)
    throw new RangeError(
      `A call that needs approval holds at most 6,000 characters, and this one of ${toolName} has more.`,
    );
  const buttons = [
    { id: APPROVE, label: labels?.approve ?? "Approve" },
    { id: "decline", label: labels?.decline ?? "Decline" },
  ];
  const content = { type: "buttons" as const, text: ask(call), buttons, once: true, for: turn.from && [turn.from.id] };
  await turn.say({ content, metadata: pack("tool_call", stored) });
}

/** If this message is a tap on Approve: the id of the message that asked. */
export const approvedBy = ({ content }: Pick<Message, "content">) =>
  content.type === "button_reply" && content.button_id === APPROVE ? content.message : undefined;

/** The call that a message asked about, and its output once it has run. */
export function readRequest({ metadata }: Pick<Message, "metadata">) {
  const stored = unpack("tool_call", metadata);
  if (!stored) return undefined;
  const type = metadata?.tool_outcome === "failed" ? ("error-text" as const) : ("text" as const);
  return {
    call: JSON.parse(stored) as ToolCall,
    output: metadata?.tool_outcome ? { type, value: unpack("tool_result", metadata) } : undefined,
  };
}

/** What a tool is given beside its input: the first in `ai` 6, and the second in 7. */
export interface ToolContext {
  experimental_context?: unknown;
  toolsContext?: Record<string, unknown>;
}

async function execute(tools: ToolSet, { toolCallId, toolName, input }: ToolCall, given: ToolContext): Promise<string> {
  const tool = tools[toolName];
  if (!tool?.execute) throw new Error(`There is no tool ${toolName} any more.`);
  // The input has been parsed once. Parsing it again brings back a Date, but must not apply a transform twice.
  const read = await asSchema(tool.inputSchema).validate?.(input);
  const value = read?.success && JSON.stringify(read.value) === JSON.stringify(input) ? read.value : input;
  const context = { experimental_context: given.experimental_context, context: given.toolsContext?.[toolName] };
  let result: unknown = await tool.execute(value, { toolCallId, messages: [], ...context });
  if (Symbol.asyncIterator in Object(result)) for await (result of result as AsyncIterable<unknown>);
  return typeof result === "string" ? result : JSON.stringify(result ?? null);
}

/** Runs each call that this turn's taps approve, at most once, and keeps its result. Gives whether one has succeeded. */
export async function runApprovedTools(
  sb: Switchboard,
  turn: Turn,
  tools: ToolSet,
  context: ToolContext = {},
): Promise<boolean> {
  let hasSucceeded = false;
  for (const id of turn.messages.flatMap((message) => approvedBy(message) ?? [])) {
    const { metadata } = await sb.messages.get(id);
    const request = readRequest({ metadata });
    hasSucceeded ||= request?.output?.type === "text";
    if (!request || request.output) continue;
    const keep = (tool_outcome: string, result: string) =>
      sb.messages.updateMetadata(id, { metadata: { ...metadata, tool_outcome, ...pack("tool_result", result) } });
    // This stands if the process ends meanwhile, since running a payment twice is worse than a doubt.
    await keep("failed", IN_DOUBT);
    const [outcome, result] = await execute(tools, request.call, context).then(
      (text) => ["done", text] as const,
      (error) => ["failed", String(error)] as const,
    );
    await keep(outcome, result);
    hasSucceeded ||= outcome === "done";
  }
  return hasSucceeded;
}
