import { EventEmitter, once } from "node:events";

/** Things that arrive, for a test to wait on. */
export function createInbox() {
  const all = [];
  const changes = new EventEmitter().setMaxListeners(0);
  let taken = 0;
  const until = async (holds) => {
    while (!holds(all)) await once(changes, "change");
    return all;
  };
  return {
    all,
    until,
    add(item) {
      all.push(item);
      changes.emit("change");
    },
    /** The oldest item that `next` has not given yet. */
    async next() {
      const index = taken++;
      return (await until(() => all.length > index))[index];
    },
  };
}
