import { botUser } from "../../world/telegram-shapes.ts";
import type { Call } from "../call.ts";

export function getMe({ bot }: Call) {
  return {
    ...botUser(bot),
    can_join_groups: true,
    can_read_all_group_messages: false,
    supports_inline_queries: false,
    can_connect_to_business: false,
    has_main_web_app: false,
    has_topics_enabled: true,
    allows_users_to_create_topics: true,
    can_manage_bots: false,
  };
}
