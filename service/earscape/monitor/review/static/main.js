// The tabs. Each is an address, so that the browser's Back button works.

import { loadTasks } from "./adapt.js";
import { $, reporting } from "./dom.js";
import * as player from "./player.js";
import * as queue from "./queue.js";
import { loadCalendar, loadSources } from "./sources.js";

const REFRESH_MS = 3000;
const TABS = { queue: queue.load, sources: loadCalendar, adapt: loadTasks };

const currentTab = () => Object.keys(TABS).find((name) => location.hash === `#${name}`) ?? "queue";

async function openTab(options = {}) {
  const tab = currentTab();
  for (const name of Object.keys(TABS)) {
    $(`#${name}-tab`).hidden = name !== tab;
    $(`nav [href="#${name}"]`).setAttribute("aria-current", name === tab);
  }
  player.stop();
  await queue.whenSaved();
  await loadSources();
  await TABS[tab](options);
}

async function refresh() {
  if (document.hidden || currentTab() === "queue") return;
  await loadSources();
  if (currentTab() === "adapt") await loadTasks();
}

addEventListener("hashchange", reporting(() => openTab()));
addEventListener("open-day", reporting(({ detail }) => {
  $("#view").value = detail.view;
  $("#source").value = detail.source;
  history.pushState(null, "", "#queue");
  return openTab({ onDay: detail.day });
}));
setInterval(() => refresh().catch(() => {}), REFRESH_MS); // the next action reports any fault
reporting(openTab)();
