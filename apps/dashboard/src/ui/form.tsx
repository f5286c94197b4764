import { type ComponentChildren, cloneElement, createContext, type VNode } from "preact";
import { useContext, useId } from "preact/hooks";
import { ApiError } from "../lib/api.ts";
import type { Action } from "../lib/hooks.ts";
import { explainFailure } from "../lib/words.ts";
import { Button } from "./controls.tsx";
import { ErrorNote } from "./states.tsx";

/** `names` are those of the fields drawn so far, by which the form's end knows whether one has shown the error. */
const FormState = createContext<{ action: Action; names: Set<string> } | undefined>(undefined);

function isAbout(error: Error | undefined, name: string): error is ApiError {
  return error instanceof ApiError && `${error.error.param}.`.startsWith(`${name}.`);
}

export function Form({
  action,
  children,
  class: name = "stack",
}: {
  action: Action;
  class?: string;
  children: ComponentChildren;
}) {
  function submit(event: Event) {
    event.preventDefault();
    void action.run();
  }
  return (
    <form class={name} onSubmit={submit}>
      <FormState.Provider value={{ action, names: new Set() }}>{children}</FormState.Provider>
    </form>
  );
}

/** The props that make an input, select or textarea show `value`, and report each change to it. */
export function bindValue(value: string, onChange: (value: string) => void) {
  return { value, onInput: (event: { currentTarget: { value: string } }) => onChange(event.currentTarget.value) };
}

interface FieldProps {
  label: string;
  /** What the API calls it. An error about that stands beside it. */
  name?: string;
  hint?: ComponentChildren;
  children: VNode;
}

/** Labels its one child: an input, select or textarea. */
export function Field({ label, name, hint, children }: FieldProps) {
  const id = useId();
  const form = useContext(FormState);
  if (name) form?.names.add(name);
  const error = form?.action.error;
  const problem = name && isAbout(error, name) ? explainFailure(error, "this") : undefined;
  const note = problem ?? hint;
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {cloneElement(children, {
        id,
        "aria-describedby": note ? `${id}-note` : undefined,
        "aria-invalid": problem && true,
      })}
      {note && (
        <p
          key={problem}
          class={problem ? "field-error" : "hint"}
          id={`${id}-note`}
          role={problem ? "alert" : undefined}
        >
          {note}
        </p>
      )}
    </div>
  );
}

/** A form's buttons, with its error if no field has shown that. */
export function FormEnd({ label, onCancel }: { label: string; onCancel?(): void }) {
  const { action, names = [] } = useContext(FormState) ?? {};
  return (
    <div class="stack form-end">
      {![...names].some((name) => isAbout(action?.error, name)) && <ErrorNote error={action?.error} />}
      <div class="actions">
        {onCancel && <Button onClick={onCancel}>Cancel</Button>}
        <Button type="submit" variant="primary" busy={action?.busy}>
          {label}
        </Button>
      </div>
    </div>
  );
}
