import { randomInt } from "node:crypto";

// Words that autocorrect leaves alone. With six digits there are over four billion codes.
const ADJECTIVES = `amber bold brave bright brisk calm clear clever cool coral cosmic crisp eager early fair fancy
  fast fine fresh gentle glad golden grand green happy honest humble jolly keen kind lively loyal lucky lunar mellow
  merry mighty misty modest neat noble olive polar polite proud quick quiet rapid royal rustic sandy sharp shiny silver
  smart smooth snowy solar steady sunny swift tidy vivid warm wise witty young`.split(/\s+/);
const NOUNS = `acorn anchor apple badger basil beacon birch bison breeze brook canyon cedar cloud comet crane daisy
  delta dolphin eagle falcon fern finch forest fox garden glacier hawk heron island ivy koala lagoon lake lantern lemon
  lily lotus mango maple meadow moon oak ocean orchid otter owl panda pebble pine planet raven reef river robin
  rocket sparrow summit tiger tulip valley walnut whale willow wolf zebra`.split(/\s+/);

const pick = (words: string[]) => words[randomInt(words.length)];

export function newJoinCode(): string {
  return `${pick(ADJECTIVES)}-${pick(NOUNS)}-${randomInt(100_000, 1_000_000)}`;
}
