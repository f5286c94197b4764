import { fork } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { lastingPort } from "../cluster/ports.ts";
import type { Arrival, Order } from "./mock-listener.ts";

export interface Exchange<Body> extends Pick<Arrival, "path" | "headers"> {
  body: Body;
  answer(status: number, value: unknown): void;
  reset(): void;
}

/** A JSON server that can misbehave. */
export async function startMockServer<Body>(handle: (exchange: Exchange<Body>) => void) {
  const port = await lastingPort();
  const listener = fork(new URL("mock-listener.ts", import.meta.url), [String(port)], {
    execArgv: ["--import", "tsx"],
  });
  const order = (message: Order) => void listener.send(message);
  const signs = new EventEmitter();
  listener.on("exit", () => signs.emit("error", new Error(`The mock on port ${port} has ended`)));
  listener.on("message", (message: Arrival | "listening") => {
    if (message === "listening") return void signs.emit(message);
    const { id, path, headers, text } = message;
    handle({
      path,
      headers,
      body: JSON.parse(text),
      answer: (status, value) => order({ id, answer: { status, text: JSON.stringify(value) } }),
      reset: () => order({ id }),
    });
  });
  await once(signs, "listening");
  return {
    url: `http://127.0.0.1:${port}`,
    refuse: () => order("refuse"),
    listen() {
      order("listen");
      return once(signs, "listening");
    },
  };
}
