// `@switchboard/client/ai`: turns for the Vercel AI SDK, which this entry alone imports.
export { type AnswerOptions, streamAnswer, toAnswer, toText } from "./answer.ts";
export { type ApprovalOptions, runApprovedTools, type ToolCall, type ToolContext } from "./approvals.ts";
export { type MessageOptions, toModelMessages } from "./messages.ts";
