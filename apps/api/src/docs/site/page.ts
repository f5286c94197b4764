export interface Link {
  href: string;
  title: string;
}

export interface Page extends Link {
  html: string;
  /** Its headings, shown in the menu while it is open. */
  sections?: Link[];
  /** Whether it has two columns. */
  wide?: boolean;
  /** What the search box holds. */
  typed?: string;
}

export const escapeHtml = (text: string) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

/** A heading's anchor as GitHub makes it, so that one link works both there and here. */
export function slug(heading: string): string {
  return heading
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .replaceAll(" ", "-");
}
