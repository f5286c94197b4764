// The person of the contract suite: a simulated one, or whoever runs `npm run test:live` with a phone in hand.
import { createInterface } from "node:readline/promises";

/** Does and verifies by itself. `shown` gives what the person was sent since this was made. */
export async function simulatedPhone(person) {
  const after = (await person.chat()).data.at(-1)?.id ?? 0;
  const shown = async () => (await person.received()).filter(({ id }) => id > after);
  const screen = { person, shown, texts: async () => (await shown()).map(({ text }) => text) };
  return {
    do: (_instruction, act) => act(screen),
    sees: (_question, verify) => verify(screen),
  };
}

/** Asks at a terminal. `skip` ends the check that is running. */
export function humanPhone({ input, output }, skip) {
  async function ask(prompt, answers) {
    const terminal = createInterface({ input, output });
    try {
      for (;;) {
        const answer = (await terminal.question(`\n${prompt} `)).trim().toLowerCase().slice(0, 1);
        if (answer === "s") skip();
        if (answers.includes(answer)) return answer;
      }
    } finally {
      terminal.close();
    }
  }
  return {
    do: (instruction) => ask(`${instruction}\nPress Enter when that is done, or s to skip:`, [""]),
    async sees(question) {
      if ((await ask(`${question} [y, n, or s to skip]`, ["y", "n"])) === "n")
        throw new Error(`Answered no: ${question}`);
    },
  };
}
