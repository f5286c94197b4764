import type { Template } from "@switchboard/shared/contract/templates";
import { LayoutTemplate, Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import { useApp, useSession } from "../../lib/context.ts";
import { refresh, useList } from "../../lib/queries.ts";
import { Button, Card, Empty, ErrorNote, Link, Loading, LoadMore, PageHeader, Table, Time } from "../../ui/index.ts";
import { useSenders } from "../lists.ts";
import { addressOf } from "../senders/standing.ts";
import { inWords, TemplateDetails, TemplateStatus } from "./details.tsx";
import { partOf } from "./draft.ts";
import { SubmitTemplate } from "./submit.tsx";
import "./templates.css";

export function TemplatesPage() {
  const { v1 } = useApp();
  const senders = useSenders();
  const list = useList<Template>(v1.url("/templates"), ({ id }) => id);
  const [open, setOpen] = useState<Template["id"] | "new">();
  const close = () => setOpen(undefined);

  const numbers =
    senders.data?.filter(({ channel, status }) => channel === "whatsapp" && ["active", "throttled"].includes(status)) ??
    [];
  const numberOf = ({ sender }: Template) =>
    senders.data?.filter(({ id }) => id === sender).map(addressOf)[0] ?? sender;
  const shown = list.items.find(({ id }) => id === open);
  const error = list.error ?? senders.error;

  return (
    <>
      <PageHeader
        title="Templates"
        description="On WhatsApp, only an approved template reaches someone who has not written in 24 hours."
        actions={
          numbers.length > 0 && (
            <Button variant="primary" icon={Plus} onClick={() => setOpen("new")}>
              New template
            </Button>
          )
        }
      />
      <Card flush>
        <ErrorNote error={error} retry={refresh} />
        {list.loading || senders.loading ? (
          <Loading />
        ) : list.items.length === 0 ? (
          !error && <NoTemplates hasNumber={numbers.length > 0} />
        ) : (
          <Table
            label="Templates"
            rows={list.items}
            rowKey={({ id }) => id}
            columns={[
              {
                header: "Template",
                cell: (it) => (
                  <div class="template-summary">
                    <button type="button" class="truncate" onClick={() => setOpen(it.id)}>
                      {it.name}
                    </button>
                    <p class="hint truncate">{partOf(it.components, "body")?.text}</p>
                  </div>
                ),
              },
              {
                header: "Status",
                cell: (it) => (
                  <>
                    <TemplateStatus status={it.status} />
                    {it.rejection_reason && <p class="hint">{inWords(it.rejection_reason)}</p>}
                  </>
                ),
              },
              { header: "Language", wide: true, cell: (it) => it.language },
              { header: "Category", wide: true, cell: (it) => inWords(it.category.toUpperCase()) },
              { header: "Number", wide: true, cell: numberOf },
              { header: "Added", wide: true, align: "right", cell: (it) => <Time at={it.created_at} /> },
            ]}
          />
        )}
        <LoadMore list={list} />
      </Card>
      {numbers.length > 0 && (
        <p class="hint">
          Make authentication templates, and those with a media header, in Meta's console. They appear here within 5
          minutes.
        </p>
      )}
      {open === "new" && <SubmitTemplate numbers={numbers} onClose={close} />}
      {shown && <TemplateDetails template={shown} number={numberOf(shown)} onClose={close} />}
    </>
  );
}

function NoTemplates({ hasNumber }: { hasNumber: boolean }) {
  const { app, mode } = useApp();
  const { channels } = useSession();
  if (hasNumber)
    return (
      <Empty icon={LayoutTemplate} title="No templates yet">
        Write one, and Meta reviews it.
      </Empty>
    );
  if (!channels.includes("whatsapp")) {
    return (
      <Empty icon={LayoutTemplate} title="WhatsApp is off on this server">
        Its operator turns it on with <code>WHATSAPP_ENABLED=true</code>.
      </Empty>
    );
  }
  return (
    <Empty
      icon={LayoutTemplate}
      title="Templates need a WhatsApp number"
      action={
        <Link class="button" to={`/apps/${app.id}/live/senders`}>
          Go to live senders
        </Link>
      }
    >
      {mode === "test" ? "Numbers and their templates belong to live mode." : "This app has no active number."}
    </Empty>
  );
}
