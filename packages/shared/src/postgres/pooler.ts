import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import { Duplex } from "node:stream";
import { type ConnectionOptions, connect as connectTls, TLSSocket } from "node:tls";
import type { ParsedOptions } from "postgres";

// A pooler refuses or drops the settings that a connection names as it starts. They can be set afterwards, but the
// driver has no hook for a new connection. It does take a socket of ours, which sets them before the driver's first query.

const SSL_REQUEST = Buffer.from([0, 0, 0, 8, 4, 210, 22, 47]);
/** A message's type, then its length, which counts itself. */
const HEADER_BYTES = 5;

/** The driver's options for connections that run `statement` first. TLS is made here, as `options` asks, to see inside it. */
export function startingWith(statement: string, options: ParsedOptions) {
  return {
    ssl: false,
    async socket(_: unknown, host: string, port: number) {
      const plain = connect(options.path ? { path: options.path } : { host, port }).setNoDelay(true);
      plain.setKeepAlive(true, 60_000);
      const signal = AbortSignal.timeout(Number(options.connect_timeout) * 1000);
      try {
        await once(plain, "connect", { signal });
        return runFirst(statement, options.ssl ? await secure(plain, host, options.ssl, signal) : plain);
      } catch (error) {
        plain.destroy();
        throw signal.aborted ? failure("CONNECT_TIMEOUT") : error;
      }
    },
  };
}

const failure = (code: string) => Object.assign(new Error(code), { code });

async function secure(socket: Socket, host: string, mode: ParsedOptions["ssl"], signal: AbortSignal): Promise<Socket> {
  socket.write(SSL_REQUEST);
  const [answer] = await once(socket, "data", { signal });
  const isOptional = mode === "prefer" || mode === "allow";
  if (String(answer) !== "S") {
    if (isOptional) return socket;
    throw failure("SSL_NOT_SUPPORTED");
  }
  const encrypted = connectTls({
    socket,
    host,
    servername: isIP(host) ? undefined : host,
    // As in libpq, these modes encrypt without checking the certificate.
    rejectUnauthorized: !isOptional && mode !== "require",
    ...(typeof mode === "object" && (mode as ConnectionOptions)),
  });
  await once(encrypted, "secureConnect", { signal });
  return encrypted;
}

/** Sends `statement` when the server is first ready, and shows the driver only the end of the answer, or its error. */
function runFirst(statement: string, server: Socket): Duplex {
  const driver = new Duplex({
    allowHalfOpen: false,
    read: () => void server.resume(),
    write: (chunk, _, done) => void server.write(chunk, done),
    final: (done) => void server.end(done),
    destroy(error, done) {
      server.destroy();
      done(error);
    },
  });
  let stage: "signing in" | "setting" | "ready" = "signing in";
  let unread = Buffer.alloc(0);

  function readOpening(chunk: Buffer): void {
    unread = Buffer.concat([unread, chunk]);
    while (stage !== "ready" && unread.length >= HEADER_BYTES && unread.length > unread.readUInt32BE(1)) {
      const message = unread.subarray(0, 1 + unread.readUInt32BE(1));
      unread = unread.subarray(message.length);
      const type = message.toString("latin1", 0, 1);
      if (type === "Z" && stage === "signing in") {
        stage = "setting";
        server.write(queryMessage(statement));
        continue;
      }
      if (type === "Z") stage = "ready";
      // Rows and their description and count are ours.
      if (!"TDC".includes(type)) driver.push(message);
    }
    if (stage === "ready" && unread.length > 0) driver.push(unread);
  }

  server.on("data", (chunk: Buffer) => {
    if (stage !== "ready") readOpening(chunk);
    else if (!driver.push(chunk)) server.pause();
  });
  server.on("error", (error) => driver.destroy(error)).on("close", () => driver.push(null));
  // For channel binding.
  return Object.assign(
    driver,
    server instanceof TLSSocket && { getPeerCertificate: () => server.getPeerCertificate() },
  );
}

function queryMessage(statement: string): Buffer {
  const message = Buffer.from(`Q\0\0\0\0${statement}\0`);
  message.writeUInt32BE(message.length - 1, 1);
  return message;
}
