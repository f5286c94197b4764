import { Check, Copy } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Button } from "./controls.tsx";

/** A value or a command, with a button that copies it. */
export function CopyField({ label, value }: { label: string; value: string }) {
  const [copied, setCopied] = useState(false);
  const text = useRef<HTMLElement>(null);
  async function copy() {
    try {
      await navigator.clipboard.writeText(value);
    } catch {
      // A page on plain http has no clipboard API.
      if (text.current) getSelection()?.selectAllChildren(text.current);
      if (!document.execCommand("copy")) return;
    }
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return (
    <div class="copy-field">
      <code ref={text}>{value}</code>
      <Button
        variant="ghost"
        small
        icon={copied ? Check : Copy}
        aria-label={copied ? "Copied" : `Copy ${label}`}
        onClick={copy}
      />
    </div>
  );
}

const JSON_STRING = /("(?:[^"\\]|\\.)*":?)/;

export function Json({ value }: { value: unknown }) {
  const pieces = (JSON.stringify(value, null, 2) ?? "").split(JSON_STRING);
  return (
    <pre class="json">
      {pieces.map((piece, index) =>
        index % 2 === 0 ? (
          piece
        ) : (
          <span key={index} class={piece.endsWith(":") ? "json-key" : "json-string"}>
            {piece}
          </span>
        ),
      )}
    </pre>
  );
}

const RELATIVE = new Intl.RelativeTimeFormat("en", { style: "short" });
const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

function roughly(date: Date): string {
  const minutes = (date.getTime() - Date.now()) / 60_000;
  const distance = Math.abs(minutes);
  if (distance < 1) return minutes > 0.1 ? "in under a minute" : "just now";
  if (distance < 60) return RELATIVE.format(Math.trunc(minutes), "minute");
  if (distance < 24 * 60) return RELATIVE.format(Math.trunc(minutes / 60), "hour");
  return DAY.format(date);
}

export function Time({ at, exact }: { at: string; exact?: boolean }) {
  const date = new Date(at);
  // "Just now" must not stay on a page where nothing else changes.
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = exact ? undefined : setInterval(() => tick(Date.now()), 20_000);
    return () => clearInterval(timer);
  }, [exact]);
  return (
    <time dateTime={at} title={EXACT.format(date)}>
      {exact ? EXACT.format(date) : roughly(date)}
    </time>
  );
}
