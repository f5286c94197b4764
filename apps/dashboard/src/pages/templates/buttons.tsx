import { Plus, X } from "lucide-preact";
import { Button, bindValue, Field } from "../../ui/index.ts";
import type { DraftButton } from "./draft.ts";

const MAX_BUTTONS = 10;

export function ButtonFields({
  name,
  buttons,
  onChange,
}: {
  name: string;
  buttons: DraftButton[];
  onChange(buttons: DraftButton[]): void;
}) {
  const change = (key: number, changed: Partial<DraftButton>) =>
    onChange(buttons.map((it) => (it.key === key ? { ...it, ...changed } : it)));
  const add = () =>
    onChange([...buttons, { key: (buttons.at(-1)?.key ?? 0) + 1, type: "quick_reply", text: "", target: "" }]);
  return (
    <>
      {buttons.map(({ key, type, text, target }, index) => (
        <fieldset key={key} class="template-button-fields" aria-label={`Button ${index + 1}`}>
          <Field label="Button">
            <select
              value={type}
              onInput={({ currentTarget }) => change(key, { type: currentTarget.value as DraftButton["type"] })}
            >
              <option value="quick_reply">Quick reply</option>
              <option value="url">Link</option>
              <option value="phone_number">Call</option>
            </select>
          </Field>
          <Field label="Label" name={`${name}.buttons.${index}.text`}>
            <input required maxLength={25} {...bindValue(text, (text) => change(key, { text }))} />
          </Field>
          <Button
            variant="ghost"
            icon={X}
            aria-label={`Remove button ${index + 1}`}
            onClick={() => onChange(buttons.filter((it) => it.key !== key))}
          />
          {type !== "quick_reply" && (
            <Field
              label={type === "url" ? "Address" : "Phone number"}
              name={`${name}.buttons.${index}.${type === "url" ? "url" : "phone"}`}
            >
              <input
                required
                placeholder={type === "url" ? "https://example.com/orders/{{1}}" : "+15555550100"}
                {...bindValue(target, (target) => change(key, { target }))}
              />
            </Field>
          )}
        </fieldset>
      ))}
      {buttons.length < MAX_BUTTONS && (
        <div>
          <Button small icon={Plus} onClick={add}>
            Add a button
          </Button>
        </div>
      )}
    </>
  );
}
