import { setBudgets } from "@switchboard/core/senders/senders";
import { wholeNumber } from "@switchboard/shared/config/fields";
import { SetupError } from "@switchboard/shared/config/setup-error";
import * as v from "valibot";
import { type OutputOptions, print } from "./output.ts";
import { withRuntime } from "./with-runtime.ts";

interface BudgetOptions extends OutputOptions {
  perHour?: string;
  perDay?: string;
  reset?: boolean;
}

function readBudget(typed: string | undefined, option: string, { reset }: BudgetOptions): number | null | undefined {
  if (typed === undefined) return reset ? null : undefined;
  const read = v.safeParse(wholeNumber(1, 100_000), typed.trim());
  if (read.success) return read.output;
  throw new SetupError(`${option} is not valid: give ${read.issues[0].message}.`);
}

/** With no option it only shows them. */
export async function budget(id: string, options: BudgetOptions): Promise<void> {
  const wanted = {
    hour: readBudget(options.perHour, "--per-hour", options),
    day: readBudget(options.perDay, "--per-day", options),
  };
  await withRuntime(async ({ sql, config }) => {
    const sender = await setBudgets(sql, id.trim(), wanted);
    if (!sender)
      throw new SetupError(
        "No app has a sender with that id: `GET /v1/senders` and the dashboard's Senders page show them.",
      );
    const [per_hour, per_day] = [
      sender.starts_per_hour ?? config.newContactsPerHour,
      sender.starts_per_day ?? config.newContactsPerDay,
    ];
    print(options, { id: sender.id, per_hour, per_day }, [
      `${sender.display_name} may start ${per_hour} conversations an hour and ${per_day} a day.`,
    ]);
  });
}
