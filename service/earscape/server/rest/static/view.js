// Filling in the result. Text from files, models and the server is only ever set as text.

import { drawParts, seek } from "./plot.js";
import { clock, colourOf, measure, named, percent } from "./words.js";

const PARTS_AT_ONCE = 100;

export const byId = (id) => document.getElementById(id);

function element(tag, children = [], style = {}) {
  const made = document.createElement(tag);
  made.append(...[children].flat());
  Object.assign(made.style, style);
  return made;
}

export function say(status) {
  byId("status").textContent = status;
}

export function showError(message) {
  Object.assign(byId("error"), { textContent: message ?? "", hidden: !message });
}

export function showSummary(summary, labels, from_s, to_s) {
  byId("result").hidden = false;
  // A screen reader speaks these whenever they are set, and a live stream sets them twice a second.
  for (const id of ["answer", "detail"]) if (byId(id).textContent !== summary[id]) byId(id).textContent = summary[id];
  byId("program").hidden = !summary.program;
  byId("program").lastElementChild.textContent = named(summary.program ?? "");
  byId("scores-title").textContent = summary.scoresTitle ?? "";
  byId("scores").replaceChildren(
    ...summary.scores.map(([label, share]) =>
      element("li", [
        element("span", named(label)),
        element("small", percent(share)),
        element("i", [], { width: `${100 * share}%`, background: colourOf(label, labels) }),
      ]),
    ),
  );
  byId("parts-column").hidden = !summary.partsTitle;
  byId("parts-title").textContent = summary.partsTitle || "";
  byId("parts").replaceChildren();
  if (summary.partsTitle) listParts(summary.parts, labels);
  drawParts(summary.parts, labels, from_s, to_s);
}

function listParts(parts, labels) {
  for (const part of parts.slice(0, PARTS_AT_ONCE)) {
    const button = element("button", [
      element("i", [], { background: colourOf(part.label, labels) }),
      element("small", `${clock(part.start_s)}–${clock(part.end_s)}`),
      element("span", named(part.label)),
      element("small", percent(part.confidence)),
    ]);
    button.onclick = () => seek(part.start_s, { play: true });
    byId("parts").append(element("li", button));
  }
  byId("more").hidden = parts.length <= PARTS_AT_ONCE;
  byId("more").onclick = () => listParts(parts.slice(PARTS_AT_ONCE), labels);
}

/** Takes a result, or nothing while a stream is still running. */
export function showCost(result, latency_s) {
  byId("cost").hidden = !result;
  if (!result) return;
  const { usage, model } = result;
  const facts = {
    Latency: latency_s && measure(latency_s, "s"),
    "Server CPU": measure(usage.cpu_s, "s"),
    [`Energy, ${usage.energy_source}`]: measure(usage.energy_wh, "Wh"),
    "CO₂": measure(usage.co2_g, "g"),
    Model: `${model.name}:${model.version}`,
  };
  const known = Object.entries(facts).filter(([, value]) => value);
  byId("cost").replaceChildren(...known.map(([name, value]) => element("div", [element("dt", name), element("dd", value)])));
}
