import { listPeople } from "./api.js";
import { CHANNELS, listSenders } from "./channels.js";
import { byId, element } from "./dom.js";
import { readPlaces, showGroupControls } from "./places.js";

const PERSON_KEY = "switchboard-simulator-person";
const firstPerson = ({ channel }) => ({ id: CHANNELS[channel].newId?.(1001) ?? "+15555550100", name: "Alex" });
/** A load test leaves thousands of people behind. */
const MAX_LISTED_PEOPLE = 200;

let shown = { senders: [], people: [] };

const isBot = ({ channel }) => channel === "telegram";
/** Each channel has addresses of its own, so each remembers its own person. */
const storageKey = (sender) => (isBot(sender) ? PERSON_KEY : `${PERSON_KEY}-${sender.channel}`);
const randomBetween = (low, high) => low + Math.floor(Math.random() * (high - low));

/** The sender is the one in the page's address, as on t.me; the person is the one this browser used last. */
export async function readSelection() {
  const { pathname, search } = location;
  const senders = await listSenders();
  const pages = [pathname.toLowerCase(), `/${search.toLowerCase()}`];
  const sender = senders.find(({ page }) => pages.includes(page.toLowerCase())) ?? senders[0];
  const last = JSON.parse(localStorage.getItem(storageKey(sender))) ?? firstPerson(sender);
  const everyone = (await listPeople(sender)).filter(({ id }) => !/^(group$|channel-)/.test(id));
  const person = { ...last, ...everyone.find(({ id }) => id === last.id) };
  const people = everyone.slice(-MAX_LISTED_PEOPLE);
  if (!people.some(({ id }) => id === person.id)) people.push(person);
  return { senders, sender, people, person, ...(await readPlaces(sender)), isSandbox: sender === senders[0] };
}

export function showSelection(selection) {
  shown = selection;
  const { senders, sender, people, person } = selection;
  const groups = Object.entries(CHANNELS).flatMap(([channel, { title }]) => {
    const options = senders.filter((each) => each.channel === channel).map(({ key, label }) => option(key, label));
    return options.length > 0 ? element("optgroup", { label: title }, ...options) : [];
  });
  fill(byId("sender"), groups, sender.key);
  fill(
    byId("place"),
    selection.places.map(({ key, label }) => option(key, label)),
    selection.place.key,
  );
  showGroupControls(selection);
  fill(
    byId("person"),
    people.map(({ id, name }) => option(id, name ? `${name} (${id})` : id)),
    person.id,
  );
}

export function onSelectionChange(listener) {
  function become(person) {
    localStorage.setItem(storageKey(shown.sender), JSON.stringify(person));
    listener();
  }
  byId("sender").addEventListener("change", ({ target }) => {
    history.replaceState(null, "", shown.senders[target.selectedIndex].page);
    listener();
  });
  byId("person").addEventListener("change", ({ target }) => become(shown.people[target.selectedIndex]));
  byId("add-person").addEventListener("click", () => {
    byId("person-form").reset();
    const address = byId("person-address");
    address.disabled = address.parentElement.hidden = !CHANNELS[shown.sender.channel].address;
    address.value = `+1555${randomBetween(2_000_000, 10_000_000)}`;
    address.pattern = CHANNELS[shown.sender.channel].address?.pattern;
    address.title = address.labels[0].textContent = CHANNELS[shown.sender.channel].address?.label;
    byId("person-dialog").showModal();
  });
  byId("person-cancel").addEventListener("click", () => byId("person-dialog").close());
  byId("person-form").addEventListener("submit", () => {
    const typed = byId("person-address").value.trim();
    const address = typed.startsWith("+") ? typed.replace(/[\s().-]/g, "") : typed;
    const id = CHANNELS[shown.sender.channel].newId?.(randomBetween(100_000_000, 1_000_000_000)) ?? address;
    become({ id, name: byId("person-name").value.trim() });
  });
}

const option = (value, label) => element("option", { value }, label);

/** Leaves an unchanged list alone, because replacing the options closes an open menu. */
function fill(menu, children, chosen) {
  if (children.map((child) => child.outerHTML).join("") !== menu.innerHTML) menu.replaceChildren(...children);
  menu.value = chosen;
}
