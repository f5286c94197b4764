import type { Config } from "@switchboard/shared/config/config";
import type { FastifyReply, FastifyRequest } from "fastify";

/** What a proxy puts before our paths: the path of BASE_URL, or nothing. */
export const basePath = ({ baseUrl }: Config) => new URL(baseUrl).pathname.replace(/\/$/, "");

/** A cookie that scripts cannot read and `/v1` never sees. Its values must be safe in a header as they are. */
export function defineCookie(name: string, path: string, lifeMs: number) {
  function write(config: Config, reply: FastifyReply, value: string, seconds: number) {
    const secure = /^https:/i.test(config.baseUrl) ? "; Secure" : "";
    const scope = `Path=${basePath(config)}${path}; Max-Age=${seconds}`;
    reply.header("set-cookie", `${name}=${value}; ${scope}; HttpOnly; SameSite=Lax${secure}`);
  }
  const pattern = new RegExp(`(?:^|;)\\s*${name}=([\\w.-]+)`);
  return {
    read: (request: FastifyRequest) => pattern.exec(request.headers.cookie ?? "")?.[1],
    set: (config: Config, reply: FastifyReply, value: string) => write(config, reply, value, lifeMs / 1000),
    clear: (config: Config, reply: FastifyReply) => write(config, reply, "", 0),
  };
}
