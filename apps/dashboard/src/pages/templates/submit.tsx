import type { Sender } from "@switchboard/shared/contract/resources";
import { useState } from "preact/hooks";
import { useApp } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import { bindValue, Dialog, Field, Form, FormEnd, toast } from "../../ui/index.ts";
import { PASTED, useValues } from "../senders/form.tsx";
import { addressOf } from "../senders/standing.ts";
import { ButtonFields } from "./buttons.tsx";
import { EMPTY_DRAFT, toComponents, toTemplateName, variablesOf } from "./draft.ts";
import { Preview } from "./preview.tsx";

export function SubmitTemplate({ numbers, onClose }: { numbers: Sender[]; onClose(): void }) {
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
    toast("Submitted for review");
    onClose();
  });

  const nameOf = (part: string) => `components.${components.findIndex(({ type }) => type === part)}`;
  const bindPart = (part: "header" | "body" | "footer") =>
    bindValue(draft[part], (value) => setDraft((old) => ({ ...old, [part]: value })));
  const examplesFor = (part: "header" | "body") =>
    variablesOf(draft[part]).map((variable) => {
      const key = `${part}.${variable}`;
      const setExample = (value: string) =>
        setDraft((old) => ({ ...old, examples: { ...old.examples, [key]: value } }));
      return (
        <Field key={key} label={`Example for {{${variable}}}${part === "header" ? " in the header" : ""}`}>
          <input {...bindValue(draft.examples[key] ?? "", setExample)} />
        </Field>
      );
    });

  return (
    <Dialog wide title="New template" onClose={onClose}>
      <Form action={submit}>
        <div class="grid">
          <Field label="Name" name="name" hint={name !== values.name && `Saved as ${name}`}>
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
          <Field label="Language" name="language">
            <input {...PASTED} {...bind("language")} />
          </Field>
        </div>
        <div class="grid template-editor">
          <div class="stack">
            <Field label="Header (optional)" name={nameOf("header")}>
              <input maxLength={60} {...bindPart("header")} />
            </Field>
            {examplesFor("header")}
            <Field
              label="Body"
              name={nameOf("body")}
              hint="Write {{1}}, {{2}} and so on for what changes with each send."
            >
              <textarea required rows={4} maxLength={1024} {...bindPart("body")} />
            </Field>
            {examplesFor("body")}
            <Field label="Footer (optional)" name={nameOf("footer")}>
              <input maxLength={60} {...bindPart("footer")} />
            </Field>
            <ButtonFields
              name={nameOf("buttons")}
              buttons={draft.buttons}
              onChange={(buttons) => setDraft((old) => ({ ...old, buttons }))}
            />
          </div>
          <Preview components={components} />
        </div>
        <FormEnd label="Submit for review" onCancel={onClose} />
      </Form>
    </Dialog>
  );
}
