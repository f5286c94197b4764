/** An agent's side of the device flow. */
export async function startSignIn(cluster, proof = {}) {
  const { body, text } = await cluster.client().post("/v1/device/authorizations", proof);
  if (!body.device_code) throw new Error(text);
  const poll = (headers = {}) => cluster.client().post("/v1/device/token", { device_code: body.device_code }, headers);
  return { ...body, poll, code: { user_code: body.user_code } };
}

/** The whole flow, approved. Gives the poll's answer. */
export async function signInByDevice(cluster, person, proof = {}, choice = {}) {
  const flow = await startSignIn(cluster, proof);
  const { status, text } = await person.post("/device/approve", { ...flow.code, ...choice });
  if (status !== 200) throw new Error(text);
  return (await flow.poll()).body;
}

export const tokenOf = (app) => ({ claim_token: app.created.claim_token });
export const claim = (person, app, keep_key = true) =>
  person.post("/claim", { token: app.created.claim_token, keep_key });
export const statusOfKey = async (app) => (await app.get("/v1/app")).status;
