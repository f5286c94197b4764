import type { Template } from "@switchboard/shared/contract/templates";
import { Badge, Dialog, Facts, Note, Time } from "../../ui/index.ts";
import { Preview } from "./preview.tsx";

const STATUSES = {
  pending: { label: "In review", tone: "info", meaning: "Meta is reviewing it. Its decision shows here." },
  approved: {
    label: "Approved",
    tone: "success",
    meaning: "It can be sent at any time, also outside the 24-hour window.",
  },
  rejected: {
    label: "Rejected",
    tone: "danger",
    meaning: "Submit a corrected one under another name, or appeal in Meta's console.",
  },
  paused: { label: "Paused", tone: "warning", meaning: "Meta has paused it. It cannot be sent until Meta resumes it." },
  disabled: { label: "Disabled", tone: "neutral", meaning: "It was disabled or deleted at Meta, and cannot be sent." },
} as const;

export function TemplateStatus({ status }: Pick<Template, "status">) {
  return <Badge tone={STATUSES[status].tone}>{STATUSES[status].label}</Badge>;
}

/** Meta gives most reasons as constants, like `INVALID_FORMAT`. */
export const inWords = (reason: string) =>
  /^[A-Z_]+$/.test(reason) ? reason.charAt(0) + reason.slice(1).toLowerCase().replaceAll("_", " ") : reason;

export function TemplateDetails({
  template,
  number,
  onClose,
}: {
  template: Template;
  number: string;
  onClose(): void;
}) {
  const { tone, meaning } = STATUSES[template.status];
  return (
    <Dialog title={template.name} onClose={onClose}>
      <Note tone={tone}>
        {template.rejection_reason && (
          <p>
            <strong>{inWords(template.rejection_reason)}</strong>
          </p>
        )}
        <p>{meaning}</p>
      </Note>
      <Preview components={template.components} />
      <Facts
        of={{
          Status: <TemplateStatus status={template.status} />,
          Number: number,
          Language: template.language,
          Category: inWords(template.category.toUpperCase()),
          Added: <Time exact at={template.created_at} />,
          ID: <code>{template.id}</code>,
        }}
      />
    </Dialog>
  );
}
