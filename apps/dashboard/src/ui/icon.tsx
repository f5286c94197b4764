import type { LucideIcon } from "lucide-preact";

/** Decoration: whatever it stands beside carries the name. */
export function Icon({ of: Shape, size = 16 }: { of: LucideIcon; size?: number }) {
  return <Shape class="icon" size={size} strokeWidth={1.9} aria-hidden="true" />;
}
