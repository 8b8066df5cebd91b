// The spectrogram, the coloured strip beneath it, and the position in both.

import { clock, colourOf, named, percent } from "./words.js";

const RAMP = [[11, 12, 42], [62, 24, 112], [158, 44, 122], [238, 96, 84], [253, 190, 110], [252, 251, 200]];
const SHADES = Array.from({ length: 256 }, (_, shade) => {
  const position = (shade / 256) * (RAMP.length - 1);
  const [low, high] = RAMP.slice(Math.floor(position));
  return [...low.map((value, n) => value + (high[n] - value) * (position % 1)), 255];
});

const [plot, spectrogram, strip, axis, playhead, pointed, player] =
  ["plot", "spectrogram", "strip", "axis", "playhead", "pointed", "player"].map((id) => document.getElementById(id));

let shown = { parts: [], labels: [], from_s: 0, to_s: 1 };

const shareAt = (time_s) => (time_s - shown.from_s) / (shown.to_s - shown.from_s);

function timeAt(event) {
  const { left, width } = plot.getBoundingClientRect();
  return shown.from_s + ((event.clientX - left) / width) * (shown.to_s - shown.from_s);
}

/** Takes columns of `bands` bytes, lowest band first, or nothing to hide the picture. */
export function drawSpectrogram(shades, bands) {
  spectrogram.hidden = !shades;
  if (!shades?.length) return spectrogram.getContext("2d").reset();
  const image = new ImageData(shades.length / bands, bands);
  for (let n = 0; n < shades.length; n++) {
    image.data.set(SHADES[shades[n]], 4 * ((bands - 1 - (n % bands)) * image.width + Math.floor(n / bands)));
  }
  Object.assign(spectrogram, { width: image.width, height: bands });
  spectrogram.getContext("2d").putImageData(image, 0, 0);
}

export function drawParts(parts, labels, from_s, to_s) {
  shown = { parts, labels, from_s, to_s };
  const ticks = [0, 1, 2, 3, 4].map((n) => from_s + (n * (to_s - from_s)) / 4);
  const tick = (time_s) => (to_s - from_s < 10 ? `${time_s.toFixed(1)} s` : clock(time_s));
  axis.replaceChildren(...ticks.map((time_s) => Object.assign(document.createElement("span"), { textContent: tick(time_s) })));
  plot.setAttribute("aria-valuemax", to_s);
  paintStrip();
  showPosition();
}

function paintStrip() {
  const [width, height] = [strip.clientWidth, strip.clientHeight];
  Object.assign(strip, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = strip.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "600 13px system-ui, sans-serif", textBaseline: "middle" });
  for (const part of shown.parts) {
    const [left, right] = [part.start_s, part.end_s].map((time_s) => Math.max(0, shareAt(time_s) * width));
    if (!right) continue;
    pen.fillStyle = colourOf(part.label, shown.labels);
    pen.fillRect(left, 0, Math.max(2, right - left), height); // so that ten seconds in a night can be seen
    if (right - left > 40 && right - left > pen.measureText(named(part.label)).width + 12) {
      pen.fillStyle = "#000";
      pen.fillText(named(part.label), left + 6, height / 2);
    }
  }
}

function describe(time_s) {
  const part = shown.parts.find(({ start_s, end_s }) => start_s <= time_s && time_s < end_s);
  if (!part) return clock(time_s);
  const program = part.program ? `, program: ${named(part.program).toLowerCase()}` : "";
  const notes = `${part.unknown ? ", but like none of the labels" : ""}${program}`;
  return `${clock(time_s)} ${named(part.label)}, ${percent(part.confidence)} sure${notes}`;
}

function showPosition() {
  playhead.hidden = player.hidden;
  playhead.style.left = `calc(${100 * Math.min(1, shareAt(player.currentTime))}% - 1px)`;
  pointed.textContent = player.hidden ? "" : describe(player.currentTime);
  plot.setAttribute("aria-valuenow", player.currentTime.toFixed(1));
  plot.setAttribute("aria-valuetext", describe(player.currentTime));
}

export function seek(time_s, { play = false } = {}) {
  if (player.hidden) return;
  player.currentTime = Math.min(Math.max(time_s, 0), shown.to_s);
  showPosition();
  if (play) player.play().catch(() => {}); // a later click or file may interrupt it
}

/** Takes a file to play, or nothing. A form that this browser cannot play hides the player. */
export function loadPlayer(file) {
  URL.revokeObjectURL(player.src);
  player.hidden = !file;
  if (file) player.src = URL.createObjectURL(file);
  else player.pause();
}

player.addEventListener("error", () => {
  player.hidden = true;
  showPosition();
});
player.addEventListener("timeupdate", showPosition);
new ResizeObserver(paintStrip).observe(strip);
plot.addEventListener("click", (event) => seek(timeAt(event), { play: true }));
plot.addEventListener("pointermove", (event) => (pointed.textContent = describe(Math.max(0, timeAt(event)))));
plot.addEventListener("pointerleave", showPosition);
plot.addEventListener("keydown", (event) => {
  const [now_s, step_s] = [player.currentTime, Math.max(1, shown.to_s / 100)];
  const to_s = { ArrowLeft: now_s - step_s, ArrowRight: now_s + step_s, Home: 0, End: shown.to_s }[event.key];
  if (to_s !== undefined) seek(to_s);
  else if (event.key !== " " && event.key !== "Enter") return;
  else if (player.paused) seek(now_s, { play: true });
  else player.pause();
  event.preventDefault();
});
