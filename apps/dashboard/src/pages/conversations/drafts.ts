export interface Reply {
  text: string;
  file?: File;
  replyTo?: string;
  /** The last send of it whose outcome is not known. Repeating it under the same key cannot send twice. */
  attempt?: { key: string; body: string };
}

/** What is in a conversation's reply box, and the replies that have left the box and are not accepted yet. */
interface Draft extends Reply {
  outbox: Reply[];
}

export const EMPTY_REPLY: Reply = { text: "", file: undefined, replyTo: undefined, attempt: undefined };

// A file cannot be stored, so it survives moving between pages but not a reload.
const drafts = new Map<string, Draft>();
const watchers = new Map<string, (draft: Draft) => void>();
const storageKey = (conversation: string) => `draft:${conversation}`;

/** Where storage is full or forbidden, drafts last until the page is closed. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

let owner = withStorage((storage) => storage.getItem("drafts-of")) ?? undefined;

/** Forgets every draft once its writer is no longer the one who is signed in. */
export function keepDraftsOf(user: string | undefined): void {
  if (user === owner) return;
  owner = user;
  drafts.clear();
  withStorage((storage) => {
    storage.clear();
    if (user) storage.setItem("drafts-of", user);
  });
}

export function readDraft(conversation: string): Draft {
  const stored = () => withStorage((storage) => JSON.parse(storage.getItem(storageKey(conversation)) ?? "{}"));
  return drafts.get(conversation) ?? { text: "", outbox: [], ...stored() };
}

/** A send may end after its box was closed and opened again, so the box follows the store. */
export function watchDraft(conversation: string, watcher: (draft: Draft) => void): () => void {
  watchers.set(conversation, watcher);
  return () => void watchers.delete(conversation);
}

export function changeDraft(conversation: string, change: Partial<Draft>): void {
  if (!owner) return;
  const draft = { ...readDraft(conversation), ...change };
  drafts.set(conversation, draft);
  watchers.get(conversation)?.(draft);
  const json = JSON.stringify(draft, (name, value) => (name === "file" ? undefined : value));
  const isEmpty = !draft.text && draft.outbox.length === 0;
  withStorage((storage) =>
    isEmpty ? storage.removeItem(storageKey(conversation)) : storage.setItem(storageKey(conversation), json),
  );
}
