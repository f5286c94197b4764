export interface Page<T> {
  data: T[];
  has_more: boolean;
}

/** Await it for one page, or `for await` over the items of all pages. Nothing is asked for until then. */
export type List<T> = Promise<Page<T>> & AsyncIterable<T>;

interface Cursors {
  after?: string;
  before?: string;
  from?: string;
}

export function list<T extends { id: string }>(query: Cursors, read: (cursors: Cursors) => Promise<Page<T>>): List<T> {
  let asked: Promise<Page<T>> | undefined;
  const first = () => (asked ??= read({}));
  return {
    [Symbol.toStringTag]: "List",
    // biome-ignore lint/suspicious/noThenProperty: a list is meant to be awaited
    then: (resolved, rejected) => first().then(resolved, rejected),
    catch: (rejected) => first().catch(rejected),
    finally: (settled) => first().finally(settled),
    async *[Symbol.asyncIterator]() {
      const backward = Boolean(query.before) || query.from === "end";
      for (let page = await first(); ; ) {
        // A page keeps the list's order whichever way it was reached.
        const items = backward ? [...page.data].reverse() : page.data;
        yield* items;
        const edge = items.at(-1)?.id;
        if (!page.has_more || !edge) return;
        page = await read(backward ? { before: edge } : { after: edge });
      }
    },
  };
}
