import { access } from "../access/subject.ts";
import { broadcasts } from "../broadcasts/subject.ts";
import { conversations } from "../conversations/subject.ts";
import { erasures } from "../erasures/subject.ts";
import { files } from "../files/subject.ts";
import { idempotency } from "../idempotency/subject.ts";
import { lanes } from "../lanes/subject.ts";
import { log } from "../log/subject.ts";
import { messages } from "../messages/subject.ts";
import { paging } from "../paging/subject.ts";
import { people } from "../people/subject.ts";
import type { Subject } from "../retention/hooks.ts";
import { retention } from "../retention/subject.ts";
import { senders } from "../senders/subject.ts";
import { trace } from "../trace/subject.ts";
import { turns } from "../turns/subject.ts";
import { webhooks } from "../webhooks/subject.ts";

/**
 * Every subject, in the order in which their hooks run, apart from `retain` (see `RETENTION_STEPS`). Rows that others are found by go last: conversations after their
 * messages, and events after their deliveries.
 */
export const SUBJECTS: Subject[] = [
  files,
  turns,
  messages,
  webhooks,
  log,
  idempotency,
  trace,
  broadcasts,
  people,
  conversations,
  senders,
  access,
  lanes,
  erasures,
  paging,
  retention,
];
