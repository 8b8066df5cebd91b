// What the page does: one file or one live stream at a time, through the chosen task and model.

import { address, call, curlCommand } from "./api.js";
import { download } from "./downloads.js";
import { BANDS, listen } from "./microphone.js";
import { drawSpectrogram, loadPlayer } from "./plot.js";
import { joined, summarise, summariseLive } from "./summaries.js";
import { byId, say, showCost, showError, showSummary } from "./view.js";
import { percent } from "./words.js";

const LIVE_COLUMNS = 300; // half a minute
const PRIVACY = byId("status").textContent;

let models = [];
let file = null;
let picture = null; // the file's spectrogram, once it has come
let running = new AbortController();
let stopListening = null;
let saveAs = () => {};

const task = () => document.querySelector("#tasks :checked").value;
const modelTask = () => task().replace("timeline", "scene");
const labelsOf = (reference) => models.find(({ name, version }) => `${name}:${version}` === reference)?.labels ?? [];

async function listModels() {
  ({ models } = await call(address("v1/models")));
  const before = byId("model").value;
  const options = models
    .filter((model) => model.task === modelTask())
    .map(({ name, version, default: isDefault }) => {
      const reference = `${name}:${version}`;
      return new Option(reference, reference, false, isDefault && name === modelTask());
    });
  byId("model").replaceChildren(...options);
  if (options.some((option) => option.value === before)) byId("model").value = before;
}

/** Ends whatever was running, and runs `work` in its place. */
async function start(work) {
  running.abort();
  const { signal } = (running = new AbortController());
  showError(null);
  byId("result").hidden = true;
  try {
    await listModels(); // which also settles the key before a long upload
    signal.throwIfAborted();
    await work?.(signal);
  } catch (error) {
    if (signal.aborted) return;
    if (error.name !== "AbortError") showError(error.message);
    byId("result").hidden = true;
    loadPlayer(null);
  }
  if (!signal.aborted) say(PRIVACY);
}

async function analyseFile(signal) {
  const [chosen, model] = [task(), byId("model").value];
  const url = address(`v1/${chosen}`, { model });
  const onProgress = (share) => say(share < 1 ? `Sending… ${percent(share)}` : "Listening…");
  byId("invitation").textContent = file.name;
  const started = performance.now();
  const result = await call(url, { body: file, signal, onProgress });
  showCost(result, (performance.now() - started) / 1000);

  const summary = summarise(chosen, result);
  const from_s = result.segments?.[0]?.start_s ?? 0; // a badge's features may start at any time
  loadPlayer(file);
  drawSpectrogram(picture?.shades ?? [], picture?.bands);
  showSummary(summary, labelsOf(model), from_s, from_s + result.duration_s);
  offer(file.name, chosen, result, summary.parts, curlCommand(url, file.name));
  if (picture) return;
  say("Drawing the spectrogram…");
  // Features have no sound to draw, and the answer stands without the picture.
  const drawn = await call(address("web/spectrogram"), { body: file, signal }).catch(() => null);
  if (signal.aborted) return;
  picture = drawn && { ...drawn, shades: Uint8Array.from(atob(drawn.shades), (byte) => byte.charCodeAt(0)) };
  drawSpectrogram(picture?.shades, picture?.bands);
}

async function listenLive(signal) {
  const config = { task: modelTask(), model: byId("model").value || null };
  const [labels, shades, stop] = [labelsOf(config.model), new Uint8Array(LIVE_COLUMNS * BANDS), new AbortController()];
  let [change, window, spans, columns] = [null, null, [], 0];

  const onMessage = (message) => {
    window = message.window ?? window;
    change = message.change ?? change;
    if (message.change) spans = spans.filter(({ start_s }) => start_s < change.start_s);
    if (message.change) spans.push({ ...change });
    else if (change) spans.at(-1).end_s = window.end_s;
  };
  const onColumn = (column, now_s) => {
    if (signal.aborted) return;
    if (columns >= LIVE_COLUMNS) shades.copyWithin(0, BANDS);
    shades.set(column, BANDS * Math.min(columns++, LIVE_COLUMNS - 1));
    const span_s = (LIVE_COLUMNS * now_s) / columns;
    const to_s = Math.max(now_s, span_s);
    drawSpectrogram(shades, BANDS);
    showSummary(summariseLive(change, window, spans), labels, to_s - span_s, to_s);
  };

  file = null;
  byId("invitation").textContent = "Drop a recording here";
  loadPlayer(null);
  showCost(null);
  byId("takeaway").hidden = true;
  say("Listening to the microphone…");
  const mine = () => stop.abort();
  showMicrophone(mine);
  try {
    const summary = await listen(config, { signal: AbortSignal.any([signal, stop.signal]), onColumn, onMessage });
    if (signal.aborted) return;
    showCost(summary);
    offer("microphone", config.task, { ...summary, changes: spans }, joined(spans));
  } finally {
    if (stopListening === mine) showMicrophone(null);
  }
}

function showMicrophone(stop) {
  stopListening = stop;
  byId("microphone").textContent = stop ? "Stop listening" : "Use the microphone";
  byId("microphone").classList.toggle("on", Boolean(stop));
}

function offer(name, chosen, result, parts, command) {
  saveAs = (format) => download(format, name, chosen, result, parts);
  byId("takeaway").hidden = false;
  byId("command").hidden = !command;
  byId("curl").textContent = command ?? "";
}

function open(chosen) {
  if (!chosen) return;
  [file, picture] = [chosen, null];
  start(analyseFile);
}

const again = () => start(stopListening ? listenLive : file && analyseFile);

byId("tasks").addEventListener("change", again);
byId("model").addEventListener("change", again);
byId("microphone").addEventListener("click", () => (stopListening ? stopListening() : start(listenLive)));
byId("takeaway").addEventListener("click", ({ target }) => target.dataset.format && saveAs(target.dataset.format));
byId("file").addEventListener("change", ({ target }) => {
  open(target.files[0]);
  target.value = ""; // so that the same file can be chosen again
});
for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", kind === "dragover");
    if (kind === "drop") open(event.dataTransfer.files[0]);
  });
}
start();
