import type { Sender } from "@switchboard/shared/contract/resources";
import { useState } from "preact/hooks";
import { useApp } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import { Dialog, Field, Form, toast } from "../../ui/index.ts";
import { FormEnd, PASTED, useValues } from "../senders/form.tsx";
import { addressOf } from "../senders/standing.ts";
import { ButtonFields } from "./buttons.tsx";
import { type Component, EMPTY_DRAFT, toComponents, toTemplateName, variablesOf } from "./draft.ts";
import { Preview } from "./preview.tsx";

function labelsOf(components: Component[]): Record<string, string> {
  const parts = components.flatMap(({ type, buttons = [] }, at) => [
    [`components.${at}.text`, `The ${type}`],
    ...buttons.flatMap((_, index) =>
      ["text", "url", "phone"].map((field) => [
        `components.${at}.buttons.${index}.${field}`,
        `Button ${index + 1}'s ${field}`,
      ]),
    ),
  ]);
  return { name: "The name", language: "The language", components: "The template", ...Object.fromEntries(parts) };
}

export function SubmitTemplate({
  numbers,
  onSubmitted,
  onClose,
}: {
  numbers: Sender[];
  onSubmitted(): Promise<void>;
  onClose(): void;
}) {
  const { v1 } = useApp();
  const { values, bind } = useValues({
    sender: numbers[0]?.id ?? "",
    name: "",
    language: "en_US",
    category: "utility",
  });
  const [draft, setDraft] = useState(EMPTY_DRAFT);
  const components = toComponents(draft);
  const name = toTemplateName(values.name);
  const submit = useAction(async () => {
    await v1.post("/templates", { ...values, name, language: values.language.trim().replace("-", "_"), components });
    await onSubmitted();
    toast("Submitted for review");
    onClose();
  });

  const bindPart = (part: "header" | "body" | "footer") => ({
    value: draft[part],
    onInput: ({ currentTarget: { value } }: { currentTarget: { value: string } }) =>
      setDraft((old) => ({ ...old, [part]: value })),
  });
  const examplesFor = (part: "header" | "body") =>
    variablesOf(draft[part]).map((variable) => {
      const key = `${part}.${variable}`;
      return (
        <Field key={key} label={`Example for {{${variable}}}${part === "header" ? " in the header" : ""}`}>
          <input
            value={draft.examples[key] ?? ""}
            onInput={({ currentTarget: { value } }) =>
              setDraft((old) => ({ ...old, examples: { ...old.examples, [key]: value } }))
            }
          />
        </Field>
      );
    });

  return (
    <Dialog wide title="New template" onClose={onClose}>
      <Form onSubmit={submit.run}>
        <div class="grid">
          <Field label="Name" hint={name !== values.name && `Saved as ${name}`}>
            <input {...PASTED} {...bind("name")} placeholder="order_ready" />
          </Field>
          <Field label="Number">
            <select {...bind("sender")}>
              {numbers.map((it) => (
                <option key={it.id} value={it.id}>
                  {it.display_name} ({addressOf(it)})
                </option>
              ))}
            </select>
          </Field>
          <Field label="Category">
            <select {...bind("category")}>
              <option value="utility">Utility</option>
              <option value="marketing">Marketing</option>
            </select>
          </Field>
          <Field label="Language">
            <input {...PASTED} {...bind("language")} />
          </Field>
        </div>
        <div class="grid template-editor">
          <div class="stack">
            <Field label="Header (optional)">
              <input maxLength={60} {...bindPart("header")} />
            </Field>
            {examplesFor("header")}
            <Field label="Body" hint="Write {{1}}, {{2}} and so on for what changes with each send.">
              <textarea required rows={4} maxLength={1024} {...bindPart("body")} />
            </Field>
            {examplesFor("body")}
            <Field label="Footer (optional)">
              <input maxLength={60} {...bindPart("footer")} />
            </Field>
            <ButtonFields buttons={draft.buttons} onChange={(buttons) => setDraft((old) => ({ ...old, buttons }))} />
          </div>
          <Preview components={components} />
        </div>
        <FormEnd action="Submit for review" state={submit} labels={labelsOf(components)} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}
