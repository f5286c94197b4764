import { signIn } from "./sign-in.ts";

/** A signed-in person with an app of their own. `test` and `live` are agents' clients, with keys that they made. */
export async function ownerWithApp(cluster, name = "My app") {
  const person = await signIn(cluster);
  const { app } = (await person.post("/apps", { name })).body;
  async function agent(mode) {
    const { key, id } = (await person.post(`/apps/${app.id}/${mode}/keys`)).body;
    return Object.assign(cluster.client(key), { keyId: id, joinCode: app.sandbox_join_code });
  }
  return { person, id: app.id, path: `/apps/${app.id}`, test: await agent("test"), live: await agent("live") };
}
