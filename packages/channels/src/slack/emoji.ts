// Slack names a reaction, where every other channel gives its character.

const TONES = ["🏻", "🏼", "🏽", "🏾", "🏿"];
const bare = (emoji: string) => emoji.replace(/\uFE0F|\p{Emoji_Modifier}/gu, "");

let loading: ReturnType<typeof load> | undefined;

async function load() {
  const { default: shortcodes } = await import("emojibase-data/en/shortcodes/iamcal.json", { with: { type: "json" } });
  const [characters, names] = [new Map<string, string>(), new Map<string, string>()];
  for (const [hex, given] of Object.entries(shortcodes)) {
    const points = String.fromCodePoint(...hex.split("-").map((it) => Number.parseInt(it, 16)));
    // Without the selector, ❤ and its like are drawn as text.
    const character = /^\P{Emoji_Presentation}$/u.test(points) ? `${points}\uFE0F` : points;
    for (const name of [given].flat()) characters.set(name, character);
    if (!/\p{Emoji_Modifier}/u.test(character)) names.set(bare(character), [given].flat()[0] ?? "");
  }
  return {
    /** A workspace's own emoji has no character, and stays `:name:`. */
    characterOf(name: string): string {
      const [base = "", tone] = name.split("::skin-tone-");
      const character = characters.get(base);
      return character && tone ? bare(character) + (TONES[Number(tone) - 2] ?? "") : (character ?? `:${name}:`);
    },
    nameOf(emoji: string): string | undefined {
      const name = /^:([\w+'-]+):$/.exec(emoji)?.[1] ?? names.get(bare(emoji));
      const tone = TONES.findIndex((it) => emoji.includes(it));
      return name && tone >= 0 ? `${name}::skin-tone-${tone + 2}` : name;
    },
  };
}

export function loadEmoji() {
  loading ??= load();
  return loading;
}
