import type { ErrorObject, ServerFrame } from "../generated/types.ts";
import type { Socket } from "../options.ts";

export interface Ending {
  /** 1006 when the connection broke or fell silent. */
  code: number;
  /** The refusal that came before the close. */
  error?: ErrorObject;
}

interface Listener {
  opened(): void;
  received(frame: ServerFrame): void;
}

/** A web WebSocket neither sends nor shows pings. An older service refuses this frame, which is an answer too. */
const PROBE = '{"type":"ping","ref":"ping"}';

/** Checks only what the stream itself relies on, so that a later service may add types and fields. */
function readFrame(data: unknown): ServerFrame | undefined {
  try {
    const frame = JSON.parse(String(data));
    const needed = frame.type === "event" ? frame.event.id : frame.type === "error" ? frame.error.type : frame.type;
    return typeof needed === "string" ? frame : undefined;
  } catch {
    return undefined;
  }
}

/** One socket, watched for silence. Nothing is heard from it once it has ended. */
export class Connection {
  readonly ended: Promise<Ending>;
  readonly #socket: Socket;
  readonly #heartbeatMs: number;
  #finish: ((ending: Ending) => void) | undefined;
  #watch: ReturnType<typeof setTimeout> | undefined;
  #isOpen = false;

  constructor(socket: Socket, heartbeatMs: number, listener: Listener) {
    this.#socket = socket;
    this.#heartbeatMs = heartbeatMs;
    this.ended = new Promise((resolve) => {
      this.#finish = resolve;
    });
    let error: ErrorObject | undefined;
    this.#expectLife();
    socket.addEventListener("open", () => {
      if (!this.#finish) return;
      this.#isOpen = true;
      this.#expectLife();
      listener.opened();
    });
    socket.addEventListener("message", ({ data }) => {
      if (!this.#finish) return;
      this.#expectLife();
      const frame = readFrame(data);
      if (!frame) return this.end(1006);
      if (frame.type === "reconnect") return this.end(1012);
      // A dead key may first show as the answer to a send.
      if (frame.type === "error" && (frame.ref === undefined || frame.error.type === "authentication"))
        error = frame.error;
      listener.received(frame);
    });
    socket.addEventListener("error", () => this.end(1006));
    socket.addEventListener("close", ({ code }) => this.end(code, code >= 4000 ? error : undefined));
  }

  /** Does nothing unless the socket is open. */
  send(frame: string): void {
    if (this.#isOpen) this.#socket.send(frame);
  }

  probe(): void {
    this.send(PROBE);
  }

  end(code: number, error?: ErrorObject): void {
    const finish = this.#finish;
    if (!finish) return;
    this.#finish = undefined;
    this.#isOpen = false;
    clearTimeout(this.#watch);
    if (code === 1006 && this.#socket.terminate) this.#socket.terminate();
    else this.#socket.close(1000);
    finish({ code, error });
  }

  #expectLife(): void {
    clearTimeout(this.#watch);
    this.#watch = setTimeout(() => {
      this.probe();
      this.#watch = setTimeout(() => this.end(1006), this.#heartbeatMs);
    }, this.#heartbeatMs);
  }
}
