import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

const NEAR_END_PX = 48;

/** Keeps a chat at its end while the reader is there, and in place when older messages are put above. */
export function useScrollAnchor(firstId: string | undefined) {
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const place = useRef({ pinned: true, top: 0, height: 0 });
  const [atEnd, setAtEnd] = useState(true);

  function settle(keepDistance = false) {
    const box = scroller.current;
    if (!box) return;
    if (place.current.pinned) box.scrollTop = box.scrollHeight;
    else if (keepDistance) box.scrollTop = place.current.top + box.scrollHeight - place.current.height;
    Object.assign(place.current, { top: box.scrollTop, height: box.scrollHeight });
  }

  function pin(pinned: boolean) {
    place.current.pinned = pinned;
    setAtEnd(pinned);
  }

  useLayoutEffect(() => settle(true), [firstId]);
  useEffect(() => {
    // Pictures get their height late, and the reply box grows as it is typed in.
    const observer = new ResizeObserver(() => settle());
    for (const element of [scroller.current, content.current]) if (element) observer.observe(element);
    return () => observer.disconnect();
  }, []);

  function onScroll({ currentTarget: box }: { currentTarget: HTMLDivElement }) {
    if (box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END_PX) pin(true);
    else if (box.scrollTop < place.current.top) pin(false);
    place.current.top = box.scrollTop;
  }

  function toEnd() {
    pin(true);
    settle();
  }

  return { scroller, content, onScroll, atEnd, toEnd };
}
