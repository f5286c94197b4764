import type { VendorError } from "./graph-api.ts";

// What Meta's webhooks should hold. A reader that finds something else throws, which costs that one item.

export interface Change {
  field: string;
  value: {
    metadata?: { phone_number_id?: string };
    contacts?: Profile[];
    messages?: VendorMessage[];
    statuses?: Status[];
    calls?: Call[];
    user_preferences?: Preference[];
    event?: string;
    reason?: string | null;
    message_template_id?: string;
    restriction_info?: { restriction_type?: string }[];
    ban_info?: { waba_ban_state?: string | string[] };
  };
}

export interface Preference {
  wa_id?: string;
  user_id?: string;
  category?: string;
  value?: string;
  timestamp?: number | string;
}

export interface Profile {
  wa_id?: string;
  user_id?: string;
  profile?: { name?: string; username?: string };
}

export interface VendorMedia {
  id?: string;
  sha256?: string;
  mime_type?: string;
  caption?: string;
  filename?: string;
  voice?: boolean;
}

interface Choice {
  id?: string;
  title?: string;
}

export interface VendorMessage {
  id: string;
  type?: string;
  from?: string;
  from_user_id?: string;
  group_id?: string;
  timestamp?: string;
  context?: { id?: string; forwarded?: boolean; frequently_forwarded?: boolean; referred_product?: object };
  referral?: object;
  errors?: VendorError[];
  text?: { body?: string };
  interactive?: {
    type?: string;
    button_reply?: Choice;
    list_reply?: Choice;
    nfm_reply?: { response_json?: string };
    call_permission_reply?: { response?: string };
  };
  unsupported?: { type?: string };
  edit?: { original_message_id: string; message: VendorMessage };
  revoke?: { original_message_id: string };
  button?: { payload?: string; text?: string };
  reaction?: { message_id: string; emoji?: string };
  location?: { latitude?: number; longitude?: number; name?: string; address?: string };
  contacts?: { name?: { formatted_name?: string }; phones?: { phone?: string }[]; emails?: { email?: string }[] }[];
  order?: {
    text?: string;
    product_items?: { product_retailer_id?: string; quantity?: number; item_price?: number; currency?: string }[];
  };
  system?: {
    type?: string;
    body?: string;
    user_id?: string;
    previous_user_id?: string;
    wa_id?: string;
    new_wa_id?: string;
  };
}

export interface Call extends Pick<VendorMessage, "id" | "from" | "from_user_id" | "timestamp"> {
  event?: string;
  direction?: string;
}

export interface Status {
  id: string;
  status: string;
  biz_opaque_callback_data?: string;
  errors?: VendorError[];
}
