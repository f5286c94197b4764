import * as v from "valibot";
import { idSchema } from "./ids.ts";
import { Timestamp } from "./resources.ts";

export const Invite = v.strictObject({
  id: idSchema("inv"),
  sender: idSchema("snd"),
  external_id: v.string(),
  link: v.string(),
  livemode: v.boolean(),
  created_at: Timestamp,
  expires_at: Timestamp,
});
