import type { Channel } from "@switchboard/channels/channel";
import { findFiles } from "@switchboard/core/files/records";
import { readMessages } from "@switchboard/core/messages/messages";
import { readMembers } from "@switchboard/core/people/participants";
import { findTemplatesByName } from "@switchboard/core/senders/templates";
import type { NewBroadcast } from "@switchboard/shared/contract/broadcasts";
import { errors } from "@switchboard/shared/contract/errors";
import { newId } from "@switchboard/shared/contract/ids";
import { type Scope, scopeKey } from "@switchboard/shared/postgres/scope";
import type { Runtime } from "@switchboard/shared/runtime/runtime";

/** Refuses at once what would fail for everyone alike: a file, message, contact or template that the app does not have, or a template's wrong values. */
export async function checkReferences(
  { sql, clock }: Runtime,
  scope: Scope,
  channel: Channel,
  { sender, content, fallback, to }: NewBroadcast,
): Promise<void> {
  const contents = [content, fallback, ...to.map((entry) => entry.content)].filter((it) => typeof it === "object");
  async function check(what: string, named: string[], find: (ids: string[]) => Promise<Scope[]>) {
    const ids = [...new Set(named)];
    const own = (await find(ids)).filter((row) => scopeKey(row) === scopeKey(scope));
    if (own.length < ids.length) throw errors.notFound(what, "content");
  }
  await check(
    "file",
    contents.flatMap((it) => ("file_id" in it ? it.file_id : [])),
    (ids) => findFiles(sql, ids, clock.now()),
  );
  await check(
    "message",
    contents.flatMap((it) => (it.type === "reaction" ? it.message : [])),
    (ids) => readMessages(sql, ids),
  );
  await check(
    "contact",
    contents.flatMap((it) => (it.type === "buttons" && it.for) || []),
    (ids) => readMembers(sql, ids),
  );

  if (content?.type !== "template" || typeof fallback === "object") return;
  const named = await findTemplatesByName(sql, [{ app_id: scope.app_id, name: content.name }]);
  const template = named.find(({ sender_id, language }) => sender_id === sender && language === content.language);
  if (template?.status !== "approved")
    throw errors.templateNotApproved(template?.status ?? "not one that this sender has in that language");
  // Planning it once throws for values that do not fit. A template refers to nothing else.
  if (to.some((entry) => !entry.content))
    channel.plan(
      content,
      {
        id: newId("msg", clock.now()),
        template: () => template,
        markdown: unused,
        file: unused,
        channelMessageId: unused,
      },
      false,
    );
}

function unused(): never {
  throw new Error("A template has no markdown, file or message to look up");
}
