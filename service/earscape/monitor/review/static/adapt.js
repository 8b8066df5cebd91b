// Adapting a task's model to the verdicts, and handing the result to the watcher.

import { get, request } from "./api.js";
import { $, counted, element, reporting, words } from "./dom.js";

const results = new Map(); // by task; null while it is being adapted
let shown = "";

export async function loadTasks() {
  const tasks = await get("tasks");
  if (shown === (shown = JSON.stringify([tasks, [...results]]))) return;
  const nothing = element("p", { className: "card" }, "The store has no events yet.");
  $("#adapt-tab").replaceChildren(...(tasks.length ? tasks.map(taskCard) : [nothing]));
}

function taskCard({ task, base, in_use, chosen, verdicts }) {
  const tally = Object.entries(verdicts).map(([label, count]) => `${count} ${words(label)}`);
  const result = results.get(task);
  const choose = (text, model, className = "") => {
    const onclick = reporting(async () => {
      await request(`tasks/${task}/model`, "PUT", { model });
      await loadTasks();
    });
    return element("button", { onclick, className }, text);
  };
  const running = result === null;
  const start = { onclick: reporting(() => adapt(task)), disabled: running || !tally.length };
  return element(
    "section",
    { className: "card" },
    element("h2", {}, `The ${task} model`),
    element("p", {}, tally.length ? `Verdicts: ${tally.join(", ")}.` : "Review some events first."),
    in_use && element("p", {}, `The watcher uses ${in_use}.`),
    chosen && chosen !== in_use && element("p", {}, `It changes to ${chosen} when it next runs.`),
    result && comparison(result),
    element(
      "div",
      { className: "buttons" },
      result?.model && result.model !== chosen && choose("Use it in the watcher", result.model, "primary"),
      element("button", { ...start, className: result ? "" : "primary" }, running ? "Adapting…" : `Adapt ${base}`),
      chosen && choose(`Go back to ${base}`, null),
    ),
  );
}

async function adapt(task) {
  results.set(task, null);
  try {
    await loadTasks();
    results.set(task, await (await request(`tasks/${task}/adapt`, "POST")).json());
  } finally {
    if (!results.get(task)) results.delete(task);
    await loadTasks();
  }
}

function comparison({ parent, model, refusal, new_labels, rows }) {
  const cells = (tag, texts) => element("tr", {}, ...texts.map((text) => element(tag, {}, text)));
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  const lines = rows.map(({ on, label, count, before, after }) => {
    const line = cells("td", [label ? words(label) : on, `${count}`, percent(before), percent(after)]);
    line.className = label ? "part" : "total";
    return line;
  });
  const added = new_labels.length ? ` It has ${counted(new_labels.length, "new label")}: ${new_labels.join(", ")}.` : "";
  return element(
    "div",
    { className: "result" },
    element("p", { className: model ? "" : "fault" }, model ? `Made ${model} from ${parent}.${added}` : refusal),
    element("table", {}, cells("th", ["Right answers on", "Count", "Before", "After"]), ...lines),
  );
}
