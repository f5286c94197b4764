import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren, ComponentProps } from "preact";
import { useId, useRef } from "preact/hooks";
import { href, navigate } from "../lib/router.ts";
import { Icon } from "./icon.tsx";

const DOUBLE_CLICK_MS = 500;

type ButtonProps = ComponentProps<"button"> & {
  variant?: "primary" | "danger" | "ghost";
  small?: boolean;
  busy?: boolean;
  icon?: LucideIcon;
};

export function Button({ variant, small, busy, icon, children, class: more, onClick, ...rest }: ButtonProps) {
  const clickedAt = useRef(Number.NEGATIVE_INFINITY);
  const classes = ["button", variant, small && "small", more].filter(Boolean).join(" ");
  // A quick server has answered before a double click's second half, which would then repeat or undo the first,
  // or land on whatever has taken the button's place.
  const click: typeof onClick = (event) => {
    const isRepeat =
      event.detail > 1 || (busy !== undefined && onClick && event.timeStamp - clickedAt.current < DOUBLE_CLICK_MS);
    if (isRepeat) return event.preventDefault();
    clickedAt.current = event.timeStamp;
    onClick?.(event);
  };
  // A busy button is not disabled, which would take the keyboard's focus from it.
  return (
    <button type="button" class={classes} aria-busy={busy} onClick={click} {...rest}>
      {busy ? <span class="spinner" /> : icon && <Icon of={icon} size={small ? 14 : 16} />}
      {children}
    </button>
  );
}

export function Link({ to, children, ...rest }: ComponentProps<"a"> & { to: string }) {
  function follow(event: MouseEvent) {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to);
  }
  return (
    <a href={href(to)} onClick={follow} {...(rest as object)}>
      {children}
    </a>
  );
}

interface CheckboxProps {
  label: string;
  hint?: ComponentChildren;
  checked: boolean;
  onChange(checked: boolean): void;
}

export function Checkbox({ label, hint, checked, onChange }: CheckboxProps) {
  const id = useId();
  return (
    <div class="checkbox">
      <input
        type="checkbox"
        id={id}
        aria-describedby={hint ? `${id}-hint` : undefined}
        checked={checked}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      <label for={id}>{label}</label>
      {hint && (
        <p class="hint" id={`${id}-hint`}>
          {hint}
        </p>
      )}
    </div>
  );
}

interface SegmentedProps<T extends string> {
  label: string;
  /** Labels by value, in the order that they are shown. */
  options: Partial<Record<T, string>>;
  value: T;
  onChange(value: NoInfer<T>): void;
}

export function Segmented<T extends string>({ label, options, value, onChange }: SegmentedProps<T>) {
  return (
    <fieldset class="segmented" aria-label={label}>
      {(Object.keys(options) as T[]).map((option) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {options[option]}
        </button>
      ))}
    </fieldset>
  );
}
