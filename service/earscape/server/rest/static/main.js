// What the page does: it shows the open microphone, or else the open recordings, through the chosen
// task and model. A microphone that stops becomes a recording.

import { chosenTask, onChoice } from "./choice.js";
import { byId } from "./dom.js";
import "./gestures.js";
import { showLive } from "./live.js";
import { Microphone } from "./microphone.js";
import { say, showError, warn } from "./notices.js";
import { clearPlot } from "./plot.js";
import { dropped, Recording, sampleFor } from "./recording.js";
import { setRecordings, showRecordings, showsSample } from "./recordings.js";
import { hideResult } from "./view.js";

const SHORTEST_S = 0.2;

let running = new AbortController();
let microphone = null; // from the click that asks for it, until it is closed

/** Ends whatever was running, and runs `work` in its place. */
async function start(work) {
  running.abort();
  const { signal } = (running = new AbortController());
  showError(null);
  hideResult();
  clearPlot();
  try {
    await work(signal);
  } catch (error) {
    if (!signal.aborted) showError(error.message, { remedy: () => start(work) });
  }
  if (!signal.aborted) say(microphone ? "The microphone is still being recorded." : undefined);
}

function refresh() {
  if (microphone && !microphone.tape) return; // it takes the choice up once it is open
  start(microphone ? (signal) => showLive(microphone, signal) : (signal) => showRecordings(signal, refresh));
}

function open(recordings) {
  if (!recordings.length) return;
  takeOver();
  setRecordings(recordings);
  refresh();
}

function openSample() {
  takeOver();
  start(async (signal) => open([await sampleFor(chosenTask(), signal)]));
}

/** Makes way for another source. */
function takeOver() {
  microphone?.close();
  setMicrophone(null);
  warn(stopMicrophone);
  document.body.classList.add("in-use");
}

function openMicrophone() {
  takeOver();
  start(async (signal) => {
    setMicrophone(new Microphone(stopMicrophone));
    say("Waiting for your permission to use the microphone…");
    await microphone.open(() => say("Starting the microphone…")).catch((error) => {
      if (!signal.aborted) takeOver();
      throw error;
    });
    signal.throwIfAborted();
    setMicrophone(microphone);
    setRecordings([]);
    byId("invitation").textContent = "The microphone";
    refresh();
  });
}

/** `reason` says why, if it was not the user's doing. */
function stopMicrophone(reason) {
  const { tape } = microphone ?? {};
  takeOver();
  const isBlank = tape?.durationS < SHORTEST_S;
  if (tape) setRecordings(isBlank ? [] : [new Recording(tape.toFile(), "microphone")]);
  refresh();
  warn(stopMicrophone, reason ?? (isBlank ? "Nothing was recorded." : undefined));
}

function setMicrophone(next) {
  microphone = next;
  const stop = microphone?.tape ? "Stop listening" : "Cancel";
  byId("microphone").textContent = microphone ? stop : "Use the microphone";
  byId("microphone").classList.toggle("on", Boolean(microphone));
}

onChoice(() => (showsSample() && !microphone ? openSample() : refresh()));
byId("sample").addEventListener("click", openSample);
byId("microphone").addEventListener("click", () => (microphone ? stopMicrophone() : openMicrophone()));
byId("file").addEventListener("change", ({ target }) => {
  open([...target.files].map((file) => new Recording(file)));
  target.value = ""; // so that the same file can be chosen again
});
for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", kind === "dragover");
    if (kind === "drop") open(dropped(event.dataTransfer));
  });
}
refresh();
