import { listSetAside } from "@switchboard/core/lanes/set-aside";
import { dropSetAside, retrySetAside } from "@switchboard/core/lifecycle/set-aside";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { transact } from "@switchboard/shared/runtime/transaction";
import { type OutputOptions, print } from "./output.ts";
import { withRuntime } from "./with-runtime.ts";

const NOTHING = "Nothing is set aside.";
const SAID = {
  retried: "is being tried again",
  ended: "may have reached the person, so it is not sent again",
  dropped: "is dropped",
};

/** Shows no item, since items hold what people wrote. */
export async function list(options: OutputOptions): Promise<void> {
  const rows = await withRuntime(({ sql }) => listSetAside(sql));
  const lines = rows.map(({ id, kind, created_at, subject, conversation_id, sender_id, app_id, cause }) =>
    [id, kind.padEnd(7), created_at.toISOString(), subject ?? conversation_id ?? sender_id ?? app_id, cause].join("  "),
  );
  print(options, { data: rows }, lines.length > 0 ? lines : [NOTHING]);
}

export async function end(action: "retry" | "drop", named: string[], options: OutputOptions & { all?: boolean }) {
  if (named.length > 0 === Boolean(options.all)) {
    throw new SetupError("Give either ids from `switchboard set-aside list`, or --all.");
  }
  const results = await withRuntime(async (runtime) => {
    const known = (await listSetAside(runtime.sql)).map(({ id }) => id);
    const unknown = named.find((id) => !known.includes(id));
    if (unknown) throw new SetupError(`Nothing is set aside as ${unknown}: see \`switchboard set-aside list\`.`);
    const done: { id: string; result: keyof typeof SAID }[] = [];
    // Oldest first, so that a conversation's items keep their order.
    for (const id of known.filter((id) => options.all || named.includes(id))) {
      const result = await transact(runtime, async (tx) =>
        action === "retry" ? retrySetAside(tx, id) : dropSetAside(tx, id),
      );
      if (result) done.push({ id, result });
    }
    return done;
  });
  const lines = results.map(({ id, result }) => `${id} ${SAID[result]}.`);
  print(options, { data: results }, lines.length > 0 ? lines : [NOTHING]);
}
