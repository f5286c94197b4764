// The types of `switchboard/testing`. This file ships as it is, so it imports nothing.

export interface Addresses {
  /** The API's root, with no slash at the end. */
  url: string;
  /** A test key. */
  key: string;
  /** The simulator's root, for its chat page and routes. */
  simulatorUrl: string;
}

export interface Connection extends Addresses {
  /** A new person on Telegram, who has joined the key's app and read its welcome. */
  person(options?: { name?: string }): Promise<Person>;
}

export interface TestSwitchboard extends Connection {
  /** For senders of the app's own, such as a simulated line. */
  liveKey: string;
  /** Ends every process and deletes the temporary folder. It may be called again. */
  stop(): Promise<void>;
}

export interface Person {
  /** Their Telegram user id, which is their contact's address. */
  address: string;
  say(text: string): Promise<void>;
  /** Taps the newest button with this label or data. */
  tap(button: string): Promise<void>;
  /** Any action of the simulator's, such as `{ photo: true }` or `{ reaction: "👍" }`. */
  act(action: Record<string, unknown>): Promise<void>;
  /** The oldest message to them that `next` has not given yet. Rejects after `timeoutMs`, by default 10,000. */
  next(options?: { timeoutMs?: number }): Promise<ReceivedMessage>;
  /** Everything sent to them since the welcome, as it reads now. */
  received(): Promise<ReceivedMessage[]>;
}

export interface ReceivedMessage {
  id: number;
  /** The text, or a file's caption. */
  text?: string;
  entities?: { type: string; offset: number; length: number; url?: string }[];
  buttons?: { label: string; data?: string; url?: string }[];
  file?: { kind: string; mime_type: string; filename?: string; size: number; url: string };
  reply_to?: number;
  edited?: true;
}

export interface StartOptions {
  /** Settings by their names in the environment. Those of this process and of `.env` are not used. */
  settings?: Record<string, string | number | boolean | undefined>;
}

/** Starts the whole service and its simulator on free ports, with an app that has no allowance. */
export function startSwitchboard(options?: StartOptions): Promise<TestSwitchboard>;

/** Gives simulated people for a service that is already running, as in a container. */
export function connectSwitchboard(addresses: Addresses): Connection;
