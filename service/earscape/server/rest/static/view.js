// A report's words, bars and list. The server's rest/page/layout.py has the shape of a report.

import { byId, element, setText } from "./dom.js";
import { playPart } from "./plot.js";
import { clock, colourOf, measure, named, nameOf, percent } from "./words.js";

const PARTS_AT_ONCE = 100;

export function hideResult() {
  byId("result").hidden = true;
}

export function showReport(report, labels, { isLive = false } = {}) {
  const wasHidden = byId("result").hidden;
  byId("result").hidden = false;
  for (const id of ["transport", "cost", "takeaway"]) byId(id).hidden = isLive;
  setText(byId("answer"), report.answer);
  setText(byId("detail"), report.sentences.join(" "));
  byId("program").hidden = !report.program;
  setText(byId("program").lastElementChild, named(report.program ?? ""));

  byId("scores-column").hidden = !report.bars.length;
  byId("scores-title").textContent = report.bars_title;
  byId("scores").replaceChildren(...report.bars.map((bar) => barRow(bar, labels)));

  byId("parts-column").hidden = !(report.parts_title && report.parts.length);
  byId("parts-title").textContent = report.parts_title ?? "";
  byId("parts").replaceChildren();
  if (report.parts_title) listParts(report.parts, labels);
  if (wasHidden) byId("headline").scrollIntoView({ block: "nearest" });
}

const barRow = (bar, labels) =>
  element("li", [
    element("span", nameOf(bar)),
    element("small", percent(bar.share)),
    element("i", [], { width: `${100 * bar.share}%`, background: colourOf(bar, labels) }),
  ]);

function listParts(parts, labels) {
  for (const part of parts.slice(0, PARTS_AT_ONCE)) {
    const channel = part.channel ? `, channel ${part.channel}` : "";
    const button = element("button", [
      element("i", [], { background: colourOf(part, labels) }),
      element("small", `${clock(part.start_s)}–${clock(part.end_s)}`),
      element("span", nameOf(part) + channel),
      element("small", part.score == null ? "" : percent(part.score)),
    ]);
    button.onclick = () => playPart(part);
    byId("parts").append(element("li", button));
  }
  byId("more").hidden = parts.length <= PARTS_AT_ONCE;
  byId("more").onclick = () => listParts(parts.slice(PARTS_AT_ONCE), labels);
}

export function showCost({ facts, usage }, latencyS) {
  const all = {
    ...facts,
    Latency: measure(latencyS, "s"),
    "Server CPU": measure(usage.cpu_s, "s"),
    [`Energy, ${usage.energy_source}`]: measure(usage.energy_wh, "Wh"),
    "CO₂": measure(usage.co2_g, "g"),
  };
  byId("cost").replaceChildren(
    ...Object.entries(all).map(([name, value]) => element("div", [element("dt", name), element("dd", value)])),
  );
}
