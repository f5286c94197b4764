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
  /** By default "Approve" and "Decline". */
  labels?: { approve: string; decline: string };
}

type Metadata = Record<string, string>;

const APPROVE = "approve";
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

async function execute(tools: ToolSet, { toolCallId, toolName, input }: ToolCall): Promise<string> {
  const tool = tools[toolName];
  if (!tool?.execute) throw new Error(`There is no tool ${toolName} any more.`);
  const read = (await asSchema(tool.inputSchema).validate?.(input)) ?? { success: true, value: input };
  if (!read.success) throw read.error;
  let result: unknown = await tool.execute(read.value, { toolCallId, messages: [] });
  if (Symbol.asyncIterator in Object(result)) for await (result of result as AsyncIterable<unknown>);
  return typeof result === "string" ? result : JSON.stringify(result ?? null);
}

/**
 * Runs the calls that this turn's taps approve, and keeps their results for `toModelMessages`. An interruption does not stop
 * one, and the next turn does not run it again. Only a crash can, so key its side effects by `toolCallId`.
 */
export async function runApprovedTools(sb: Switchboard, turn: Turn, tools: ToolSet): Promise<void> {
  for (const id of turn.messages.flatMap((message) => approvedBy(message) ?? [])) {
    const { metadata } = await sb.messages.get(id);
    const request = readRequest({ metadata });
    if (!request || request.output) continue;
    const [tool_outcome, result] = await execute(tools, request.call).then(
      (text) => ["done", text] as const,
      (error) => ["failed", String(error)] as const,
    );
    await sb.messages.updateMetadata(id, { metadata: { ...metadata, tool_outcome, ...pack("tool_result", result) } });
  }
}
