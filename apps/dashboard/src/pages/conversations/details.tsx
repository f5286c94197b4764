import type { InboxRow } from "@switchboard/shared/contract/admin";
import { CHANNEL_NAMES } from "@switchboard/shared/contract/channels";
import type { Contact, Conversation, Sender } from "@switchboard/shared/contract/resources";
import type { Trace } from "@switchboard/shared/contract/trace";
import type { ComponentChildren } from "preact";
import type { Page } from "../../lib/api.ts";
import { useApp } from "../../lib/context.ts";
import { type QueryResult, useAll, useGet, useList } from "../../lib/queries.ts";
import { Badge, CopyField, Facts, Link, LoadMore, Time } from "../../ui/index.ts";
import { authorOf, nameOf, previewOf } from "./describe.ts";
import { TraceSummary } from "./trace.tsx";

function Panel({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="chat-panel">
      <h3>{title}</h3>
      {children}
    </section>
  );
}

function Participants({ conversation }: { conversation: string }) {
  const list = useList<Contact>(useApp().v1.url(`/conversations/${conversation}/participants`), ({ id }) => id);
  return (
    <Panel title="Members seen">
      <p>{list.items.map(nameOf).join(", ") || "Nobody yet"}</p>
      <LoadMore list={list} />
    </Panel>
  );
}

/** The same person's other conversations, on any channel. */
function Elsewhere({ person, here }: { person: string; here: string }) {
  const { v1, admin, to } = useApp();
  const others =
    useAll<Conversation>(v1.url("/conversations", { external_id: person, limit: 100 })).data?.filter(
      ({ id }) => id !== here,
    ) ?? [];
  const said = useGet<Page<InboxRow>>(
    others.length > 0 ? admin.url("/search", { external_id: person, limit: 20 }) : undefined,
    { every: 10_000 },
  );
  if (others.length === 0) return null;
  const lastIn = (id: string) =>
    (said.data?.data ?? [])
      .flatMap(({ message }) => (message?.conversation === id ? message : []))
      .slice(0, 3)
      .reverse();
  return (
    <Panel title="Their other conversations">
      {others.map(({ id, channel, last_inbound_at, created_at }) => (
        <div key={id}>
          <Link to={to(`conversations/${id}`)}>{CHANNEL_NAMES[channel]}</Link>{" "}
          <span class="hint">
            <Time at={last_inbound_at ?? created_at} />
          </span>
          {lastIn(id).map((message) => (
            <p key={message.id} class="hint truncate">
              {message.author ? authorOf(message) : "They"}: {previewOf(message.content)}
            </p>
          ))}
        </div>
      ))}
    </Panel>
  );
}

function Consent({ conversation: { kind, opted_in, opted_out_at }, blocked_at }: InboxRow) {
  if (opted_in) return <>Opted in</>;
  if (blocked_at) return <Badge tone="warning">{kind === "group" ? "Removed the sender" : "Blocked the sender"}</Badge>;
  return <Badge tone="warning">{opted_out_at ? "Opted out" : "Not opted in"}</Badge>;
}

/** A column of panels about the open conversation. */
export function Details({ row, trace }: { row: InboxRow; trace: QueryResult<Trace> }) {
  const { contact, conversation } = row;
  const { v1, to, can } = useApp();
  const isGroup = conversation.kind === "group";
  const sender = useGet<Sender>(v1.url(`/senders/${conversation.sender}`));
  const { username, phone, handle, user_id } = contact.address;
  const { metadata = {}, last_inbound_at, window_open_until } = conversation;
  const window = window_open_until ? (
    <>
      Closes <Time at={window_open_until} />
    </>
  ) : (
    <Badge tone="warning">Closed</Badge>
  );
  return (
    <aside class="chat-details" aria-label="Details">
      <Panel title="Last message">
        <TraceSummary trace={trace} />
      </Panel>
      {isGroup && <Participants conversation={conversation.id} />}
      <Panel title={isGroup ? "Group" : "Contact"}>
        <Facts
          of={{
            Name: contact.display_name,
            Username: username && `@${username}`,
            Phone: phone,
            Handle: handle,
            "User id": user_id,
            "Your id": contact.external_id,
          }}
        />
        <Facts of={contact.metadata ?? {}} />
        <CopyField label="contact id" value={contact.id} />
        {can("read") && (
          <a class="button small" href={v1.url(`/contacts/${contact.id}/export`)} download>
            Export their data
          </a>
        )}
      </Panel>
      {contact.external_id && <Elsewhere person={contact.external_id} here={conversation.id} />}
      <Panel title="Conversation">
        <Facts
          of={{
            Channel: CHANNEL_NAMES[conversation.channel],
            Sender: sender.data?.display_name,
            "Thread of": conversation.parent && (
              <Link to={to(`conversations/${conversation.parent}`)}>{nameOf(contact)}</Link>
            ),
            Consent: <Consent {...row} />,
            Marketing: conversation.marketing_opted_out_at && <Badge tone="warning">Stopped</Badge>,
            Window: conversation.channel === "whatsapp" && window,
            Started: <Time at={conversation.created_at} />,
            "Last wrote": last_inbound_at && <Time at={last_inbound_at} />,
          }}
        />
        <CopyField label="conversation id" value={conversation.id} />
      </Panel>
      {Object.keys(metadata).length > 0 && (
        <Panel title="Metadata">
          <Facts of={metadata} />
        </Panel>
      )}
    </aside>
  );
}
