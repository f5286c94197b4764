/** Windows PowerShell writes UTF-16. The decoder drops either byte order mark. */
export function decode(bytes: Uint8Array, options?: { fatal: boolean }): string {
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8", options).decode(bytes);
}
