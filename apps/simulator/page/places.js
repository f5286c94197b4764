// Where the person is with the chosen sender: in their own chat, in a group, or in a topic of either.
import { request } from "./api.js";
import { byId } from "./dom.js";

const DIRECT = { key: "", label: "Direct chat", fields: {} };

/** #general, and a thread under each of its latest messages. */
async function general({ root }) {
  const place = {
    key: "general",
    label: "#general",
    path: `${root}/people/channel-general`,
    fields: { channel: "general" },
  };
  const roots = (await request(`${place.path}/chat`)).data.filter(({ topic }) => topic === undefined).slice(-10);
  const threadOf = ({ id, text = "A file" }) => ({
    ...place,
    key: `general/${id}`,
    label: `Thread: ${text.slice(0, 30)}`,
    fields: { ...place.fields, thread: id },
  });
  return [place, ...roots.map(threadOf)];
}

/** `fields` go with each action there, and `path` is where its messages are read. */
const PLACES = {
  async telegram({ id }) {
    const groups = (await request(`/groups?bot=${id}`)).data;
    return groups.flatMap((group) => {
      const place = {
        key: String(group.id),
        label: group.title,
        path: `/groups/${group.id}`,
        group,
        fields: { group: group.id },
      };
      const topics = group.topics.map(({ id: topic, title }) => ({
        ...place,
        key: `${group.id}/${topic}`,
        label: `${group.title} › ${title}`,
        fields: { group: group.id, topic },
      }));
      return [place, ...topics];
    });
  },
  slack: general,
  discord: general,
  imessage: ({ root }) => [{ key: "group", label: "Group", path: `${root}/people/group`, fields: { group: true } }],
};

let chosenKey = "";

export async function readPlaces(sender) {
  const places = [DIRECT, ...((await PLACES[sender.channel]?.(sender)) ?? [])];
  return { places, place: places.find(({ key }) => key === chosenKey) ?? DIRECT };
}

export function showGroupControls({ sender, places, place: { group } }) {
  byId("place").parentElement.hidden = places.length === 1;
  byId("add-group").hidden = sender.channel !== "telegram";
  byId("group-controls").hidden = !group;
  if (!group) return;
  byId("group-admin").checked = group.admin;
  byId("group-privacy").checked = group.privacy;
  byId("group-removed").checked = group.removed;
  byId("add-topic").hidden = !group.forum;
}

/** `perform` acts as the person, and `onChange` shows the chat anew. */
export function onPlaces(currentChat, perform, onChange) {
  let isTopic = false;
  async function change(work) {
    try {
      await work(await currentChat());
    } catch (error) {
      byId("problem").textContent = error.message;
    }
    onChange();
  }
  function ask(what) {
    isTopic = what === "topic";
    byId("group-form").reset();
    byId("group-title").textContent = `New ${what}`;
    byId("group-forum").parentElement.hidden = isTopic;
    byId("group-dialog").showModal();
  }

  byId("place").addEventListener("change", ({ target }) => {
    chosenKey = target.value;
    onChange();
  });
  byId("add-group").addEventListener("click", () => ask("group"));
  byId("add-topic").addEventListener("click", () => ask("topic"));
  byId("group-cancel").addEventListener("click", () => byId("group-dialog").close());
  byId("group-form").addEventListener("submit", () =>
    change(async ({ sender, place }) => {
      const title = byId("group-name").value;
      if (isTopic) {
        await perform({ new_topic: title, topic: null });
        chosenKey = (await readPlaces(sender)).places.findLast(({ group }) => group?.id === place.group.id).key;
        return;
      }
      const body = JSON.stringify({ bot: sender.id, title, forum: byId("group-forum").checked });
      chosenKey = String((await request("/groups", { method: "POST", body })).id);
    }),
  );
  byId("group-controls").addEventListener("change", ({ target }) =>
    change(({ place }) =>
      request(place.path, { method: "PATCH", body: JSON.stringify({ [target.name]: target.checked }) }),
    ),
  );
}
