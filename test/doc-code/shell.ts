const WORD = String.raw`(?:'[^']*'|"(?:\\.|[^"\\])*"|\$\(\((?:[^()]|\([^()]*\))*\)\)|\$\([^()]*\)|\\.|[^\s'"|&;()<>\\])+`;
const TOKEN = new RegExp(String.raw`#[^\n]*|\\\n|\d?[<>]+&? *${WORD}|(?<word>${WORD})|(?<end>[\n|&;()])`, "g");
const KEYWORDS = new Set(["do", "done", "if", "then", "else", "fi", "while", "until"]);

const unquote = (word) =>
  word.replace(
    /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/g,
    (_, single, double, escaped) => single ?? escaped ?? double.replace(/\\(["\\$])/g, "$1"),
  );

/** The simple commands of a script, each a list of words. Nothing is expanded, and redirections are dropped. */
export function commandsOf(script) {
  const commands = [[]];
  for (const { groups } of script.matchAll(TOKEN)) {
    const words = commands.at(-1);
    if (groups.end) commands.push([]);
    else if (groups.word && !(words.length === 0 && KEYWORDS.has(groups.word))) words.push(unquote(groups.word));
  }
  return commands.filter((words) => words.length > 0);
}
