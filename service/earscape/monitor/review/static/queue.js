// The queue. A verdict moves on at once, and is saved in the background, in order.

import { get, request } from "./api.js";
import { $, ask, counted, reporting, showError } from "./dom.js";
import { listItem, showCard, verdictText } from "./event_view.js";
import * as player from "./player.js";

const MOST_COUNTED = 10000;
const LISTED = 30;
const FETCH_AHEAD = 15;
const NOUNS = {
  events: ["event to review", "events to review"],
  near_misses: ["near miss to review", "near misses to review"],
  reviewed: ["reviewed event", "reviewed events"],
  similar: ["similar sound", "similar sounds"],
};

let list = { events: [], unfetched: 0, view: "events" };
let at = 0;
let day = null;
let labels = {};
let saving = Promise.resolve();
let unsaved = 0;
let latestLoad = null;
const undoable = [];

export async function load({ onDay = day, like = null } = {}) {
  const thisLoad = (latestLoad = {});
  day = onDay;
  await saving;
  const filter = { view: $("#view").value, source: $("#source").value, order: $("#order").value, day };
  const [page, tasks] = await Promise.all([
    like ? get(`events/${like.id}/similar`) : get("events", filter),
    get("tasks"),
  ]);
  if (thisLoad !== latestLoad) return;
  labels = Object.fromEntries(tasks.map((task) => [task.task, task.labels]));
  list = { events: [], filter, view: like ? "similar" : filter.view };
  append(list, page);
  at = 0;
  $("#narrowed").hidden = !(like || day);
  $("#narrowed").textContent = `${like ? `Like event ${like.id}` : day} ✕`;
  render({ play: Boolean(like) });
}

function append(to, page) {
  to.events.push(...page.events);
  to.unfetched = page.count - page.events.length;
  to.uncounted = page.count === MOST_COUNTED;
}

async function fetchAhead(to) {
  if (!to.unfetched || to.fetching || to.events.length - at > FETCH_AHEAD) return;
  to.fetching = true;
  try {
    append(to, await get("events", { ...to.filter, after: to.events.at(-1).id }));
  } finally {
    to.fetching = false;
  }
  if (to === list) render({ play: true });
}

function render({ play }) {
  const event = list.events[at];
  const isQueue = list.view === "events" || list.view === "near_misses";
  const count = list.events.filter((each) => !isQueue || !each.verdict).length + list.unfetched;
  $("#count").textContent = list.uncounted
    ? `Over ${counted(MOST_COUNTED, ...NOUNS[list.view])}`
    : counted(count, ...NOUNS[list.view]);
  $("#event").hidden = $("#skip").disabled = $("#similar").disabled = !event;
  $("#undo").disabled = !undoable.length;
  $("#empty").hidden = Boolean(event);
  $("#empty").textContent = list.events.length
    ? "That was the last one. Adapt teaches the model your verdicts."
    : `There is no ${NOUNS[list.view][0]}.`;
  if (event) showCard(event, labels[event.task] ?? [], reporting(markAs));
  const first = Math.max(0, at - 2);
  const items = list.events.slice(first, first + LISTED);
  $("#list").replaceChildren(
    ...items.map((each, index) => listItem(each, each === event, () => move(first + index - at))),
  );
  player.show(event, { play: play && !$("#queue-tab").hidden });
  list.events.slice(at + 1, at + 3).forEach(player.preload);
  fetchAhead(list).catch(showError);
}

function move(steps) {
  at = Math.max(0, Math.min(list.events.length, at + steps));
  render({ play: true });
}

function mark(verdict, label = null) {
  const event = list.events[at];
  if (!event) return;
  undoable.push({ event, verdict: event.verdict, label: event.true_label });
  save(event, label === event.label ? "right" : verdict, label);
  $("#last").textContent = `Event ${event.id}: ${verdictText(event)}.`;
  move(1);
}

async function markAs(label) {
  const { task } = list.events[at];
  label ??= await ask($("#label-dialog"));
  if (!label) return;
  if (!(labels[task] ??= []).includes(label)) labels[task].push(label);
  mark("wrong", label);
}

function undo() {
  const step = undoable.pop();
  if (!step) return;
  const index = list.events.findIndex((each) => each.id === step.event.id);
  if (index < 0) list.events.splice(at, 0, step.event);
  else at = index;
  save(list.events[at], step.verdict, step.label);
  $("#last").textContent = `Event ${step.event.id}: undone.`;
  render({ play: true });
}

function save(event, verdict, label) {
  const before = { verdict: event.verdict, true_label: event.true_label };
  Object.assign(event, { verdict, true_label: label });
  unsaved += 1;
  saving = saving
    .then(() => request(`events/${event.id}/verdict`, "PUT", { verdict, label }))
    .catch((error) => {
      Object.assign(event, before);
      if (list.events.includes(event)) at = Math.min(at, list.events.indexOf(event));
      $("#last").textContent = "";
      render({ play: false });
      showError(new Error(`The verdict on event ${event.id} was not saved. ${error.message}`));
    })
    .finally(() => (unsaved -= 1));
}

export const whenSaved = () => saving;

const BUTTONS = {
  right: () => mark("right"),
  wrong: () => mark("wrong"),
  undo,
  skip: () => move(1),
  play: player.toggle,
  similar: () => load({ like: list.events[at] }),
  narrowed: () => load({ onDay: list.view === "similar" ? day : null }),
};
const KEYS = { y: "right", n: "wrong", u: "undo", s: "similar", " ": "play", arrowdown: "skip" };

for (const [id, handler] of Object.entries(BUTTONS)) $(`#${id}`).onclick = reporting(handler);
$("#filters").onchange = reporting(({ target }) => {
  target.blur(); // or the next key would choose another of its options
  return load();
});

addEventListener("keydown", (press) => {
  const modified = press.ctrlKey || press.metaKey || press.altKey;
  if (modified || $("#queue-tab").hidden || press.target.closest("dialog[open], select")) return;
  const key = press.key.toLowerCase();
  const labelled = [...$("#labels").children].find((button) => button.dataset.key === key);
  const button = KEYS[key] ? $(`#${KEYS[key]}`) : list.events[at] && labelled;
  if (!button && key !== "arrowup") return;
  press.preventDefault();
  if (!button) move(-1);
  else if (!press.repeat || key === "arrowdown") button.click(); // a held key marks only one
});
addEventListener("beforeunload", (leaving) => unsaved && leaving.preventDefault());
