import { expect, test } from "vitest";
import { checkRedisFits } from "./redis.ts";

test.each(["NOPERM User app has no permissions to run the 'info' command", "ERR unknown command 'info'"])(
  "a server that answers INFO with %s is refused",
  async (message) => {
    const redis = { info: () => Promise.reject(new Error(message)), publish: async () => 0 };
    await expect(checkRedisFits(redis, "switchboard")).rejects.toThrow("allow it +info");
  },
);
