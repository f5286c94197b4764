import type { WebhookEndpoint } from "@switchboard/shared/contract/webhooks";
import { ArrowLeft, Plus, Webhook } from "lucide-preact";
import { useState } from "preact/hooks";
import { useApp } from "../../lib/context.ts";
import { Button, Card, Empty, Icon, Link, Loaded, PageHeader, Table, Time } from "../../ui/index.ts";
import { useEndpoints } from "../lists.ts";
import { Deliveries } from "./deliveries.tsx";
import { EndpointCard } from "./endpoint.tsx";
import { EndpointForm } from "./endpoint-form.tsx";
import { SecretDialog } from "./secret.tsx";
import { EndpointStatus } from "./status.tsx";
import "./webhooks.css";

export function WebhooksPage({ id }: { id?: string }) {
  const { to } = useApp();
  const endpoints = useEndpoints();
  const [adding, setAdding] = useState(false);
  const [secret, setSecret] = useState<string>();
  const action = id ? (
    <Link to={to("webhooks")} class="button">
      <Icon of={ArrowLeft} /> All endpoints
    </Link>
  ) : (
    <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
      Add endpoint
    </Button>
  );

  function created(endpoint: { secret?: string }) {
    setAdding(false);
    setSecret(endpoint.secret);
  }

  return (
    <>
      <PageHeader
        title="Webhooks"
        description="Events posted to your server, signed, in order and retried for three days."
        actions={action}
      />
      <Loaded query={endpoints}>
        {(data) => {
          const open = data.find((endpoint) => endpoint.id === id);
          return (
            <>
              {!id && <Endpoints endpoints={data} />}
              {open && <EndpointCard key={id} endpoint={open} />}
              {id && !open && (
                <Card flush>
                  <Empty icon={Webhook} title="No such endpoint">
                    It was deleted, or belongs to the other mode.
                  </Empty>
                </Card>
              )}
              {(!id || open) && <Deliveries endpoints={data} only={id} />}
            </>
          );
        }}
      </Loaded>
      {adding && <EndpointForm onSaved={created} onClose={() => setAdding(false)} />}
      {secret && <SecretDialog secret={secret} onClose={() => setSecret(undefined)} />}
    </>
  );
}

function Endpoints({ endpoints }: { endpoints: WebhookEndpoint[] }) {
  const { to } = useApp();
  return (
    <Card flush title="Endpoints">
      {endpoints.length === 0 ? (
        <Empty icon={Webhook} title="No endpoints yet">
          Add your server's URL to have events posted to it. An agent with no public address can use the stream or poll.
        </Empty>
      ) : (
        <Table
          label="Endpoint list"
          rows={endpoints}
          rowKey={({ id }) => id}
          columns={[
            {
              header: "URL",
              cell: ({ id, url, description }) => (
                <div class="hook-url">
                  <Link to={to(`webhooks/${id}`)}>{url}</Link>
                  {description && <p class="hint">{description}</p>}
                </div>
              ),
            },
            { header: "Status", cell: (endpoint) => <EndpointStatus endpoint={endpoint} /> },
            {
              header: "Events",
              wide: true,
              cell: ({ events }) => (events.length > 1 ? `${events.length} types` : events[0]),
            },
            { header: "Created", wide: true, align: "right", cell: ({ created_at }) => <Time at={created_at} /> },
          ]}
        />
      )}
    </Card>
  );
}
