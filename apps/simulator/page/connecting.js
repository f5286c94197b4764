/** Where `switchboard up` serves the API unless it is told otherwise: one port below the simulator. */
const apiUrl = () => `http://${location.hostname}:${Number(location.port) - 1}`;

const quoted = (word) => (/^[\w@+:./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

const postSender = (body) =>
  `curl "\${BASE_URL:-${apiUrl()}}/v1/senders" \\\n  -H "Authorization: Bearer $LIVE_KEY" \\\n  -d ${quoted(JSON.stringify(body, null, 2))}`;

const NEW_APP = "`npm run -s cli -- apps create --name Demo`";

const WITH_LIVE_KEY = `Connect it with your app's live key; ${NEW_APP} prints one. In #general, begin with \`@switchboard\` to mention it.`;

/** What connects a sender to an app, by channel. */
export const CONNECTING = {
  telegram: ({ token }) => ({
    how: `Connect it with your app's live key; ${NEW_APP} prints one. The token is shown only now.`,
    command: postSender({ channel: "telegram", bot_token: token }),
  }),
  slack: ({ bot_token, app_token }) => ({
    how: WITH_LIVE_KEY,
    command: postSender({ channel: "slack", bot_token, app_token }),
  }),
  discord: ({ bot_token }) => ({ how: WITH_LIVE_KEY, command: postSender({ channel: "discord", bot_token }) }),
  imessage: ({ url, password }) => ({
    how: `Connect it in the project's folder, with your app's id; ${NEW_APP} prints one.`,
    command: `npm run -s cli -- lines connect --app "$APP_ID" \\\n  --url ${quoted(url)} \\\n  --password=${quoted(password)}`,
  }),
  whatsapp: ({ phone_number_id, business_account_id, access_token, app_secret }) => ({
    how:
      `Start the service with \`WHATSAPP_ENABLED=true\`. ` +
      `Then connect it with your app's live key; ` +
      `${NEW_APP} prints one.`,
    command: postSender({ channel: "whatsapp", phone_number_id, business_account_id, access_token, app_secret }),
  }),
};
