import { useLayoutEffect, useState } from "preact/hooks";

const SHOWN_MS = 4000;
let show: ((message: { text: string }) => void) | undefined;

export function toast(text: string): void {
  show?.({ text });
}

export function Toasts() {
  const [message, setMessage] = useState<{ text: string }>();
  useLayoutEffect(() => {
    show = setMessage;
    const timer = setTimeout(() => setMessage(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [message]);
  return (
    <div class="toasts" aria-live="polite">
      {message && <p>{message.text}</p>}
    </div>
  );
}
