import { byId, element } from "./dom.js";

const PERSON_KEY = "switchboard-simulator-person";
const FIRST_PERSON = { id: 1001, name: "Alex" };
/** A load test leaves thousands of people behind. */
const MAX_LISTED_PEOPLE = 200;

let person = JSON.parse(localStorage.getItem(PERSON_KEY)) ?? FIRST_PERSON;
let knownPeople = [];

/** The bot is the one in the address, as on t.me; the person is the one this browser used last. */
export function select(bots, people) {
  const username = location.pathname.slice(1).toLowerCase();
  const bot = bots.find((each) => each.username.toLowerCase() === username) ?? bots[0];
  person = people.find(({ id }) => id === person.id) ?? person;
  knownPeople = people.slice(-MAX_LISTED_PEOPLE);
  if (!knownPeople.includes(person)) knownPeople.push(person);
  fill(
    byId("bot"),
    bots.map(({ username }) => [username, `@${username}`]),
    bot.username,
  );
  fill(
    byId("person"),
    knownPeople.map(({ id, name }) => [id, `${name} (${id})`]),
    person.id,
  );
  return { bot, person, isSandbox: bot === bots[0] };
}

export function onSelectionChange(listener) {
  function become(chosen) {
    person = chosen;
    localStorage.setItem(PERSON_KEY, JSON.stringify(chosen));
    listener();
  }
  byId("bot").addEventListener("change", ({ target }) => {
    history.replaceState(null, "", `/${target.value}`);
    listener();
  });
  byId("person").addEventListener("change", ({ target }) => become(knownPeople[target.selectedIndex]));
  byId("add-person").addEventListener("click", () => {
    byId("person-form").reset();
    byId("person-dialog").showModal();
  });
  byId("person-cancel").addEventListener("click", () => byId("person-dialog").close());
  byId("person-form").addEventListener("submit", () => {
    become({ id: 100_000_000 + Math.floor(Math.random() * 900_000_000), name: byId("person-name").value.trim() });
  });
}

/** Leaves an unchanged list alone, because replacing the options closes an open menu. */
function fill(menu, choices, chosen) {
  const options = choices.map(([value, label]) => element("option", { value }, label));
  const labels = (list) => Array.from(list, (option) => option.text).join("\n");
  if (labels(options) !== labels(menu.options)) menu.replaceChildren(...options);
  menu.value = chosen;
}
