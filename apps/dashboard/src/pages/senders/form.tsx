import { useState } from "preact/hooks";
import { ApiError } from "../../lib/api.ts";
import { Button, Note } from "../../ui/index.ts";

/** A form's text values, and the props that tie an input to one of them. */
export function useValues<Name extends string>(initial: Record<Name, string>) {
  const [values, setValues] = useState(initial);
  const bind = (name: Name) => ({
    value: values[name],
    onInput: ({ currentTarget: { value } }: { currentTarget: { value: string } }) =>
      setValues((old) => ({ ...old, [name]: value })),
  });
  return { values, bind };
}

/** For what is pasted from elsewhere, which the browser should neither remember nor correct. */
export const PASTED = {
  required: true,
  autocomplete: "off",
  autocapitalize: "none",
  spellcheck: false,
  class: "mono",
} as const;

interface FormEndProps {
  action: string;
  state: { busy: boolean; error?: Error };
  /** The API names its own fields in a refusal. These are the form's words for them. */
  labels: Record<string, string>;
  onCancel(): void;
}

export function FormEnd({ action, state: { busy, error }, labels, onCancel }: FormEndProps) {
  const reword = (text: string) => text.replace(/`([\w.]+)`/g, (_, name) => labels[name] ?? name);
  const hint = error instanceof ApiError ? error.error.hint : undefined;
  return (
    <div class="stack form-end">
      {error && (
        <Note tone="danger">
          <p>{reword(error.message)}</p>
          {hint && !hint.startsWith("Correct `") && <p>{reword(hint)}</p>}
        </Note>
      )}
      <div class="actions">
        <Button onClick={onCancel}>Cancel</Button>
        <Button type="submit" variant="primary" busy={busy}>
          {action}
        </Button>
      </div>
    </div>
  );
}
