// The recordings that are open: each is analysed in turn, and one of them is shown.

import { curlCommand } from "./api.js";
import { currentChoice } from "./choice.js";
import { byId, element } from "./dom.js";
import { offerDownloads, saveFile } from "./downloads.js";
import { say, showError } from "./notices.js";
import { showPlot } from "./plot.js";
import { hideResult, showCost, showReport } from "./view.js";
import { percent } from "./words.js";

const INVITATION = byId("invitation").textContent;

let recordings = [];
let shown = null;

export const showsSample = () => shown?.origin === "sample";

export function setRecordings(opened) {
  recordings = opened;
  shown = opened[0] ?? null;
  byId("invitation").textContent = shown?.file.name ?? INVITATION;
  byId("recordings").hidden = true;
}

/** Analyses whatever has no answer yet, the shown recording first. `restart` calls this again. */
export async function showRecordings(signal, restart) {
  if (shown) say("Analysing…");
  const choice = await currentChoice(signal).catch((error) => {
    if (!signal.aborted) fail(error, restart);
  });
  if (!choice || !shown) return;
  for (const recording of new Set([shown, ...recordings])) {
    list(choice, restart);
    if (!recording.answerFor(choice)) {
      const name = recording === shown ? "" : ` ${recording.file.name}`;
      const onProgress = (share) => say(share < 1 ? `Sending${name}… ${percent(share)}` : `Analysing${name}…`);
      await recording.analyse(choice, signal, onProgress);
    }
    signal.throwIfAborted();
    if (recording === shown) show(choice, signal, restart);
  }
  list(choice, restart);
}

function show(choice, signal, restart) {
  const answer = shown.answerFor(choice);
  if (answer.error) return fail(answer.error, restart);
  showReport(answer.report, choice.labels);
  showCost(answer.report, answer.latencyS);
  offerDownloads(shown, choice.task, answer.result);
  byId("curl").textContent = curlCommand(answer.url, shown.file.name);
  showPlot(shown, answer.report, choice.labels, signal);
}

function fail(error, restart) {
  hideResult();
  const remedy = () => {
    for (const recording of recordings) recording.forgetErrors();
    restart();
  };
  const mayPass = !shown || !["unsupported_audio", "empty_audio", "damaged_audio"].includes(error.code);
  const rescue = shown?.origin === "microphone" ? () => saveFile(shown.file, shown.file.name) : null;
  showError(error.message, { remedy: mayPass ? remedy : null, rescue });
}

function list(choice, restart) {
  const rows = recordings.map((recording) => {
    const answer = recording.answerFor(choice);
    const outcome = answer?.report?.answer ?? answer?.error.message ?? "Waiting…";
    const button = element("button", [element("span", recording.file.name), element("small", outcome)]);
    button.classList.toggle("failed", Boolean(answer?.error));
    button.setAttribute("aria-current", recording === shown);
    button.onclick = () => {
      shown = recording;
      byId("invitation").textContent = shown.file.name;
      restart();
    };
    return element("li", button);
  });
  const focused = [...byId("recordings").children].findIndex((row) => row.contains(document.activeElement));
  byId("recordings").replaceChildren(...rows);
  byId("recordings").hidden = rows.length < 2;
  rows[focused]?.firstChild.focus({ preventScroll: true });
}
