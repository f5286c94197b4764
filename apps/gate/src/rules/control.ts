import { errors } from "@switchboard/shared/contract/errors";
import type { Author } from "@switchboard/shared/contract/resources";
import { about } from "../route.ts";
import type { Facts } from "./rule.ts";

/** While a person has the conversation, the agent shows the contact nothing. Whatever names no author is the agent's. */
export const control = ({ route }: Pick<Facts, "route">, author?: Author | null) =>
  route.control === "human" && (author ?? "agent") === "agent" ? errors.humanInControl(about(route)) : undefined;
