import { useGet } from "../../lib/queries.ts";
import "./overview.css";
import type { Checklist, InboxRow } from "@switchboard/shared/contract/admin";
import { Check, ChevronDown } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Page } from "../../lib/api.ts";
import { useApp, useSession } from "../../lib/context.ts";
import { Badge, Card, CopyField, Icon, Link, Loaded, Note, PageHeader } from "../../ui/index.ts";
import { useCreateKey } from "../keys/create-key.tsx";
import { AllowanceCard } from "../settings/allowance.tsx";
import { Join } from "./join.tsx";

const STEPS = ["key", "joined", "first_message", "first_reply"] as const;

export function OverviewPage() {
  const { app, admin, mode } = useApp();
  const progress = useGet<Checklist>(admin.url("/checklist"));
  const [latest] = useGet<Page<InboxRow>>(admin.url("/inbox", { limit: 1 })).data?.data ?? [];
  return (
    <>
      <PageHeader
        title={app.name}
        description={mode === "test" ? "Try your agent on the shared sandbox." : "Your agent on its own senders."}
      />
      <Loaded query={progress}>{(done) => <Steps done={done} conversation={latest?.conversation.id} />}</Loaded>
      {mode === "test" && <AllowanceCard />}
    </>
  );
}

function Steps({ done, conversation = "conv_…" }: { done: Checklist; conversation?: string }) {
  const { app, mode, to } = useApp();
  const { base_url } = useSession();
  const createKey = useCreateKey();
  const next = STEPS.find((step) => !done[step]);
  const state = (step: keyof Checklist) => ({ number: STEPS.indexOf(step) + 1, done: done[step], next: step === next });
  const curl = (path: string) => `curl -H "Authorization: Bearer $KEY" '${base_url}/v1${path}'`;
  const count = (
    <span role="status">
      <Badge tone={next ? "info" : "success"}>
        {STEPS.filter((step) => done[step]).length} of {STEPS.length} done
      </Badge>
    </span>
  );
  return (
    <Card
      flush
      title={mode === "test" ? "Get started" : "Go live"}
      description="Each step ticks itself when it happens."
      actions={count}
    >
      <ol class="steps">
        <Step title={`Create a ${mode} key`} {...state("key")}>
          <p class="muted">Your agent sends it with every request.</p>
          <div>{createKey.button}</div>
        </Step>
        {mode === "test" ? (
          <Step title="Join the sandbox" {...state("joined")}>
            <Join />
          </Step>
        ) : (
          <Step title="Connect a sender" {...state("joined")}>
            <p class="muted">A Telegram bot takes a minute: all it needs is a token from @BotFather.</p>
            <div>
              <Link class="button primary" to={to("senders")}>
                Go to senders
              </Link>
            </div>
          </Step>
        )}
        <Step title="Receive a message" {...state("first_message")}>
          {mode === "live" && <Join />}
          <p class="muted">Write anything in the chat. This waits for it, as your agent would:</p>
          <CopyField label="command to receive" value={curl("/events?type=message.received&wait=30")} />
        </Step>
        <Step title="Send a reply" {...state("first_reply")}>
          <p class="muted">
            Answer with this command, or from <Link to={to("conversations")}>the conversation</Link>.
          </p>
          <CopyField
            label="command to reply"
            value={`${curl(`/conversations/${conversation}/messages`)} \\\n  -d '{"content": "Hello!"}'`}
          />
        </Step>
      </ol>
      {/* Outside its step, which folds away as it ticks. */}
      {createKey.dialog}
      {!next && (
        <Note tone="success">
          Messages go both ways. Next, <Link to={to("webhooks")}>add a webhook</Link> or{" "}
          {mode === "test" ? (
            <Link to={`/apps/${app.id}/live/overview`}>go live</Link>
          ) : (
            <Link to={to("charts")}>watch the traffic</Link>
          )}
          .
        </Note>
      )}
    </Card>
  );
}

interface StepProps {
  title: string;
  number: number;
  done: boolean;
  next: boolean;
  children: ComponentChildren;
}

function Step({ title, number, done, next, children }: StepProps) {
  return (
    <li class="step" aria-current={next ? "step" : undefined}>
      <span class={`step-mark tone-${done ? "success" : next ? "info" : "neutral"}`}>
        {done ? <Icon of={Check} size={14} /> : number}
      </span>
      <details open={next}>
        <summary>
          {title}
          {done && <span class="sr-only"> (done)</span>}
          <Icon of={ChevronDown} />
        </summary>
        <div class="stack">{children}</div>
      </details>
    </li>
  );
}
