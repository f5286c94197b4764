import * as v from "valibot";

export function wholeNumberParam(min: number, max: number) {
  const message = `must be a whole number from ${min} to ${max}`;
  return v.pipe(
    v.string(message),
    v.regex(/^\d+$/, message),
    v.transform(Number),
    v.minValue(min, message),
    v.maxValue(max, message),
    v.metadata({ type: "integer", minimum: min, maximum: max, pattern: undefined }),
  );
}

export const Cursor = v.pipe(v.string("must be given once"), v.trim(), v.maxLength(64));

export const pageFields = {
  limit: v.optional(wholeNumberParam(1, 100), "20"),
  after: v.optional(Cursor),
  before: v.optional(Cursor),
};

export const PageQuery = v.object(pageFields);
export type PageQuery = v.InferOutput<typeof PageQuery>;

export const pageOf = <S extends v.GenericSchema>(item: S) =>
  v.strictObject({ data: v.array(item), has_more: v.boolean() });
