import type { FastifyReply } from "fastify";

/** Aborts when the connection closes, which stopping the simulator does to all of them. */
export function hangUpSignal(reply: FastifyReply): AbortSignal {
  if (reply.request.socket.destroyed) return AbortSignal.abort();
  const controller = new AbortController();
  reply.raw.once("close", () => {
    if (!reply.raw.writableEnded) controller.abort();
  });
  return controller.signal;
}
