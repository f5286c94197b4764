// Addresses as people type and paste them.

/** Address books wrap what is copied in marks of direction, and some keyboards type digits in full width. */
export const unwrap = (typed: string) =>
  typed
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .trim();

/** Without its separators and the "(0)" that is dialled only at home, and with `+` for a leading 00. A tab parts two cells, and stays. */
export const compactPhone = (typed: string) => typed.replace(/\(0\)|[ ()./\u2212\p{Pd}]/gu, "").replace(/^00/, "+");
