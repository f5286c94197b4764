import { createLoginLink, demote, LINK_MINUTES } from "@switchboard/core/access/login-links";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { isEmail } from "@switchboard/shared/config/sign-in";
import { transact } from "@switchboard/shared/runtime/transaction";
import { type OutputOptions, print } from "./output.ts";
import { withRuntime } from "./with-runtime.ts";

export async function loginLink(given: string | undefined, options: OutputOptions & { operator?: boolean }) {
  // As copied from a mail program: `Ada <ada@example.com>`.
  const email =
    given
      ?.trim()
      .replace(/^.*<(.+)>$/, "$1")
      .toLowerCase() ?? null;
  const operator = options.operator === true;
  if (email === null ? !operator : !isEmail(email)) {
    throw new SetupError("Give an email address, like `switchboard login-link ada@example.com`, or --operator alone.");
  }
  const link = await withRuntime(async (runtime) => {
    if (email && options.operator === false) {
      if (runtime.config.adminEmails.includes(email)) {
        throw new SetupError("ADMIN_EMAILS makes this person an operator: remove the address there first.");
      }
      await transact(runtime, (tx) => demote(tx, email));
    }
    return createLoginLink(runtime, { email, operator });
  });
  // The link is alone on standard output, for `open "$(switchboard login-link …)"`.
  if (!options.json) {
    const whom = email ? `its user${operator ? " as an operator" : ""}` : "the operator";
    console.error(`This link signs in ${whom}. It works once, within ${LINK_MINUTES} minutes.`);
  }
  print(options, { ...link, email: email ?? undefined, operator }, [link.url]);
}
