// The plot of a recording: which span is in view, and the position in it.

import { byId } from "./dom.js";
import { drawLanes } from "./lanes.js";
import { showError } from "./notices.js";
import { loadPlayer, onPosition, playFrom, positionS, setPosition } from "./player.js";
import { clock, nameOf, percent } from "./words.js";

const SHORTEST_SPAN_S = 2;
const FINEST_COLUMN_S = 0.02;
const FEWEST_COLUMNS = 500; // in view, before a finer picture is worth another upload
const SETTLING_MS = 400;
const NO_SOUND = new Set(["unsupported_audio", "empty_audio"]);

const plot = byId("plot");
/** { recording, report, labels, signal, startS, endS, closeUp }, or null during a live stream. */
export let shown = null;
let closeUpTimer = null;

export async function showPlot(recording, report, labels, signal) {
  const mine = { recording, report, labels, signal, startS: report.start_s, endS: report.end_s };
  shown = mine;
  loadPlayer(recording.picture === null ? null : recording.file, report.end_s);
  draw();
  if (recording.picture !== undefined) return;
  try {
    recording.picture = await recording.fetchPicture(signal);
  } catch (error) {
    if (signal.aborted) return;
    if (!NO_SOUND.has(error.code)) return showError(`The spectrogram is missing. ${error.message}`);
    recording.picture = null; // a wearable's features
    loadPlayer(null);
  }
  if (shown === mine) showSpan(mine.startS, mine.endS - mine.startS);
}

export function clearPlot() {
  shown = null;
  loadPlayer(null);
  byId("playhead").hidden = true;
}

export function playPart(part) {
  bringIntoView(part.start_s);
  playFrom(part.start_s, part.channel);
}

export const spanS = () => shown.endS - shown.startS;
export const hasSound = () => shown.recording.picture !== null;

function draw() {
  if (!shown) return;
  const { recording, report, labels, startS, endS, closeUp } = shown;
  const covers = closeUp && closeUp.start_s <= startS && endS <= closeUp.end_s;
  const pictures = hasSound() && [recording.picture, covers && closeUp].filter(Boolean);
  const parts = (report.parts_title || report.parts.length) && report.parts;
  drawLanes({ pictures, parts, curve: report.curve, labels, startS, endS });
  byId("earlier").disabled = startS <= report.start_s;
  byId("later").disabled = endS >= report.end_s;
  byId("zoom-out").disabled = byId("earlier").disabled && byId("later").disabled;
  byId("zoom-in").disabled = spanS() < SHORTEST_SPAN_S + 0.01;
  plot.setAttribute("aria-valuemin", report.start_s);
  plot.setAttribute("aria-valuemax", report.end_s);
  drawPosition();
}

export function drawPosition() {
  const share = (positionS() - shown.startS) / spanS();
  byId("playhead").hidden = !hasSound() || share < 0 || share > 1;
  byId("playhead").style.left = `calc(${100 * share}% - 1px)`;
  byId("pointed").textContent = hasSound() ? describe(positionS()) : "Features have no sound to play.";
  plot.setAttribute("aria-valuenow", positionS().toFixed(1));
  plot.setAttribute("aria-valuetext", describe(positionS()));
}

export const partAt = (timeS) => shown.report.parts.find(({ start_s, end_s }) => start_s <= timeS && timeS < end_s);

export function describe(timeS) {
  const { recording } = shown;
  const part = partAt(timeS);
  const level = recording.picture?.levels_dbfs[Math.floor(timeS / recording.picture.column_s)];
  const facts = [
    part && nameOf(part),
    part?.score != null && percent(part.score),
    part?.program && `program: ${part.program.replaceAll("_", " ")}`,
    level !== undefined && part?.kind !== "silent" && `${Math.round(level)} dBFS`,
  ];
  return [clock(timeS), ...facts].filter(Boolean).join(" · ");
}

export function showSpan(startS, lengthS) {
  const { start_s: firstS, end_s: lastS } = shown.report;
  const fitsS = Math.min(lastS - firstS, Math.max(SHORTEST_SPAN_S, lengthS));
  shown.startS = Math.max(firstS, Math.min(startS, lastS - fitsS));
  shown.endS = lastS - shown.startS - fitsS < 1e-6 ? lastS : shown.startS + fitsS;
  draw();
  clearTimeout(closeUpTimer);
  closeUpTimer = setTimeout(fetchCloseUp, SETTLING_MS);
}

/** Gets a finer picture of the span in view, and of as much again around it. */
async function fetchCloseUp() {
  if (!shown?.recording.picture) return;
  const mine = shown;
  const { recording, closeUp, startS, endS, signal } = mine;
  const isFine = ({ column_s }) => column_s <= Math.max(FINEST_COLUMN_S, spanS() / FEWEST_COLUMNS);
  if (isFine(recording.picture)) return;
  if (closeUp && isFine(closeUp) && closeUp.start_s <= startS && endS <= closeUp.end_s) return;
  const marginS = Math.max(spanS() / 2, 15);
  const span = { start_s: Math.max(0, startS - marginS), end_s: endS + marginS };
  const picture = await recording.fetchPicture(signal, span).catch(() => null); // the coarse one stays
  if (!picture || mine.startS < span.start_s || mine.endS > span.end_s) return;
  mine.closeUp = { ...picture, ...span };
  draw();
}

/** Keeps the time `aroundS` where it is on the screen. */
export function zoom(factor, aroundS) {
  const lengthS = Math.max(SHORTEST_SPAN_S, spanS() / factor);
  showSpan(aroundS - ((aroundS - shown.startS) / spanS()) * lengthS, lengthS);
}

/** Zooms with the position in the middle, if it is in view. */
export function zoomStep(factor) {
  const isInView = positionS() > shown.startS && positionS() < shown.endS;
  const lengthS = Math.max(SHORTEST_SPAN_S, spanS() / factor);
  showSpan((isInView ? positionS() : shown.startS + spanS() / 2) - lengthS / 2, lengthS);
}

export const pan = (share) => showSpan(shown.startS + share * spanS(), spanS());

function bringIntoView(timeS) {
  if (timeS < shown.startS || timeS > shown.endS) showSpan(timeS - spanS() / 10, spanS());
}

export function moveTo(timeS) {
  setPosition(timeS);
  bringIntoView(positionS());
}

addEventListener("resize", draw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
onPosition(() => shown && drawPosition());
