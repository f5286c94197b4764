import { filledText, text } from "@switchboard/shared/contract/validate";
import * as v from "valibot";

const MAX_CHARACTERS = 80;

/** Anyone may name a sandbox app, and the name is printed on the operator's terminal. */
const onOneLine = (name: string) =>
  name
    .trim()
    .replace(/[\t-\r]+/g, " ")
    .replace(/\p{Cc}/gu, "\uFFFD");

export const AppName = v.pipe(filledText(MAX_CHARACTERS), v.transform(onOneLine));
export const AppNameOrBlank = v.pipe(text(MAX_CHARACTERS), v.transform(onOneLine));
