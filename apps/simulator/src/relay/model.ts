export interface Line {
  id: string;
  /** The line's own address. */
  handle: string;
  password: string;
  macos: number;
  private_api: boolean;
  helper_connected: boolean;
  down: boolean;
  /** False: the relay cannot reach anyone. */
  webhooks: boolean;
  /** False: a send stays undelivered until a script says what became of it. */
  auto_deliver: boolean;
  /** A send is answered only once its webhooks have been. */
  echo_first: boolean;
  /** Threaded replies get no answer, as can happen on macOS 26. */
  replies_hang: boolean;
}

export interface MacChat {
  guid: string;
  /** The person's address, or GROUP. */
  address: string;
  service: string;
  title?: string;
}

/** Each line has one group chat, which people join by writing there. Scripts read it under this address. */
export const GROUP = "group";
export const GROUP_IDENTIFIER = "chat483920174650218397";

export interface Attachment {
  guid: string;
  /** In the file store. */
  fileId: string;
  mimeType: string | null;
  transferName: string;
  totalBytes: number;
  isSticker?: boolean;
  hideAttachment?: boolean;
  onDiskAtMs?: number;
}

/** A row of the Mac's message table. A tapback or a change to a group is a row too. Dates are epoch milliseconds. */
export interface Row {
  rowid: number;
  guid: string;
  chat: MacChat;
  /** The other party's address; in a group, the author's. */
  handle?: string;
  isFromMe: boolean;
  text?: string;
  error: number;
  dateCreated: number;
  dateDelivered?: number;
  dateRead?: number;
  dateEdited?: number;
  isUnsent?: boolean;
  /** It is shown without its guid. */
  isUnreadable?: boolean;
  isAudioMessage?: boolean;
  threadOriginatorGuid?: string;
  tapback?: { target: string; type: string };
  groupChange?: { itemType: number; groupActionType: number };
  balloonBundleId?: string;
  mentions?: string[];
  attachments?: Attachment[];
  /** The Mac joins a row to its chat and its attachments in later writes. */
  linkedAtMs?: number;
  attachmentsAtMs?: number;
}

export interface Webhook {
  id: number;
  url: string;
  events: string[];
  created: string;
}
