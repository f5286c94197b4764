import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

const NEAR_END_PX = 48;

/**
 * Keeps a chat at its end while the reader is there. Otherwise it keeps the message that they are reading in its place,
 * whatever is added or dropped around it. With `startAt`, it begins at that message.
 */
export function useScrollAnchor(startAt: string | undefined) {
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  /** A message, and how far below the top it stands. None while the chat is at its end. */
  const anchor = useRef<{ id: string; offset?: number } | undefined>(startAt ? { id: startAt } : undefined);
  const settledAt = useRef(0);
  const [atEnd, setAtEnd] = useState(true);

  function settle() {
    const box = scroller.current;
    if (!box) return;
    const message = anchor.current && document.getElementById(anchor.current.id);
    if (!anchor.current) box.scrollTop = box.scrollHeight;
    else if (message) box.scrollTop = message.offsetTop - (anchor.current.offset ?? box.clientHeight / 3);
    settledAt.current = box.scrollTop;
  }

  useLayoutEffect(settle);
  useEffect(() => {
    // Pictures get their height late, and the reply box grows as it is typed in.
    const observer = new ResizeObserver(settle);
    for (const element of [scroller.current, content.current]) if (element) observer.observe(element);
    return () => observer.disconnect();
  }, []);

  function onScroll({ currentTarget: box }: { currentTarget: HTMLDivElement }) {
    const isAtEnd = box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END_PX;
    if (box.scrollTop !== settledAt.current) {
      const read = [...box.querySelectorAll<HTMLElement>(".chat-message")].findLast(
        (it) => it.offsetTop < box.scrollTop + box.clientHeight / 2,
      );
      anchor.current = isAtEnd || !read ? undefined : { id: read.id, offset: read.offsetTop - box.scrollTop };
    }
    setAtEnd(isAtEnd || !anchor.current);
  }

  function toEnd() {
    anchor.current = undefined;
    setAtEnd(true);
    settle();
  }

  return { scroller, content, onScroll, atEnd, toEnd };
}
