/** What is in a conversation's reply box. */
export interface Draft {
  text: string;
  file?: File;
  replyTo?: string;
  /** The last send whose outcome is not known. Repeating it under the same key cannot send twice. */
  attempt?: { key: string; body: string };
}

// A file cannot be stored, so it survives moving between pages but not a reload.
const drafts = new Map<string, Draft>();
const storageKey = (conversation: string) => `draft:${conversation}`;

export function readDraft(conversation: string): Draft {
  try {
    return drafts.get(conversation) ?? JSON.parse(sessionStorage.getItem(storageKey(conversation)) ?? '{"text":""}');
  } catch {
    return { text: "" };
  }
}

const watchers = new Map<string, (draft: Draft) => void>();

/** A send may end after its box was closed and opened again, so the box follows the store. */
export function watchDraft(conversation: string, watcher: (draft: Draft) => void): () => void {
  watchers.set(conversation, watcher);
  return () => void watchers.delete(conversation);
}

export function changeDraft(conversation: string, change: Partial<Draft>): void {
  const draft = { ...readDraft(conversation), ...change };
  drafts.set(conversation, draft);
  watchers.get(conversation)?.(draft);
  try {
    if (draft.text) sessionStorage.setItem(storageKey(conversation), JSON.stringify({ ...draft, file: undefined }));
    else sessionStorage.removeItem(storageKey(conversation));
  } catch {
    // Storage is full or forbidden: the draft lasts until the page is closed.
  }
}

/** Not `randomUUID`, which a page served over plain http does not have. */
export const newIdempotencyKey = () => `dashboard-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;
