import { botUser } from "../../world/telegram-shapes.ts";
import type { Call } from "../call.ts";

export function getMe({ bot }: Call) {
  return {
    ...botUser(bot),
    can_join_groups: false,
    can_read_all_group_messages: false,
    supports_inline_queries: false,
    can_connect_to_business: false,
    has_main_web_app: false,
    has_topics_enabled: false,
    allows_users_to_create_topics: false,
    can_manage_bots: false,
  };
}
