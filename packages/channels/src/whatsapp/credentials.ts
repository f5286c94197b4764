export interface NumberCredentials {
  phone_number_id: string;
  business_account_id: string;
  access_token: string;
  app_secret: string;
}

/** What is stored for a number, from the values as people paste them. */
export function numberCredentials(given: NumberCredentials): string {
  return JSON.stringify({
    phone_number_id: given.phone_number_id.trim(),
    business_account_id: given.business_account_id.trim(),
    access_token: given.access_token.trim().replace(/^Bearer\s+/i, ""),
    app_secret: given.app_secret.trim(),
  });
}

export const readCredentials = (credentials: string): NumberCredentials => JSON.parse(credentials);
