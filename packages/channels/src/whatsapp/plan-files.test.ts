import { expect, test } from "vitest";
import { planContent } from "./plan.ts";

test.each([
  [null, "document.mov"],
  ["holiday", "holiday.mov"],
  ["holiday.MOV", "holiday.MOV"],
])("a video that goes as a document and is named %s has a name that a phone can open", (given, filename) => {
  const file = { id: "file_1", mime_type: "video/quicktime", size_bytes: 10, filename: given };
  const { parts } = planContent({ type: "media", file_id: file.id }, { file: () => file }, true);
  expect(parts).toMatchObject([{ method: "document", fields: { filename }, file: { mime_type: "text/plain" } }]);
});
