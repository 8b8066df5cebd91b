// Drawing one span of time: the spectrogram, the strip of labels, the scores, the level, the axis.

import { byId, element } from "./dom.js";
import { clock, colourOf, nameOf, percent } from "./words.js";

const RAMP = [[11, 12, 42], [62, 24, 112], [158, 44, 122], [238, 96, 84], [253, 190, 110], [252, 251, 200]];
const SHADES = Array.from({ length: 256 }, (_, shade) => {
  const position = (shade / 256) * (RAMP.length - 1);
  const [low, high] = RAMP.slice(Math.floor(position));
  return [...low.map((value, n) => value + (high[n] - value) * (position % 1)), 255];
});
const QUIETEST_DBFS = -90;
const TICKS = 4;

const images = new WeakMap(); // of pictures

/** `pictures` are drawn in order, each over the last. Without any, their lanes are hidden. */
export function drawLanes({ pictures, parts, curve, labels, startS, endS }) {
  const lane = (id, isShown, draw) => {
    byId(id).hidden = !isShown;
    if (isShown) draw(blankLane(byId(id), startS, endS));
  };
  lane("spectrogram", pictures, (blank) => pictures.forEach((picture) => drawPicture(blank, picture)));
  lane("strip", parts, (blank) => drawParts(blank, parts, labels));
  lane("curve", curve, (blank) => drawScores(blank, curve, colourOf({ label: labels[0] }, labels)));
  lane("level", pictures, (blank) => drawLevel(blank, pictures.at(-1)));
  const ticks = Array.from({ length: TICKS + 1 }, (_, n) => startS + (n * (endS - startS)) / TICKS);
  byId("axis").replaceChildren(...ticks.map((timeS) => element("span", clock(timeS, endS - startS < 20))));
}

function blankLane(canvas, startS, endS) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio; // which also clears it
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "600 12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return { pen, width, height, xAt: (timeS) => ((timeS - startS) / (endS - startS)) * width };
}

const themed = (name) => getComputedStyle(document.body).getPropertyValue(name);

function drawPicture({ pen, width, height, xAt }, picture) {
  if (!picture.shades.length) return;
  if (!images.has(picture)) images.set(picture, imageOf(picture));
  const image = images.get(picture);
  const left = xAt(picture.start_s);
  const columnWidth = xAt(picture.start_s + picture.column_s) - left;
  // Only the columns in view, since all of a night's would be millions of pixels wide.
  const first = Math.max(0, Math.floor(-left / columnWidth));
  const count = Math.min(image.width, Math.ceil((width - left) / columnWidth)) - first;
  if (count > 0) pen.drawImage(image, first, 0, count, image.height, left + first * columnWidth, 0, count * columnWidth, height);
}

/** A picture's shades are columns of `bands` bytes, lowest band first. */
function imageOf({ shades, bands }) {
  const pixels = new ImageData(shades.length / bands, bands);
  for (let n = 0; n < shades.length; n++) {
    pixels.data.set(SHADES[shades[n]], 4 * ((bands - 1 - (n % bands)) * pixels.width + Math.floor(n / bands)));
  }
  const image = Object.assign(document.createElement("canvas"), { width: pixels.width, height: bands });
  image.getContext("2d").putImageData(pixels, 0, 0);
  return image;
}

function drawParts({ pen, width, height, xAt }, parts, labels) {
  for (const part of parts) {
    const left = Math.max(0, xAt(part.start_s));
    const right = Math.min(width, xAt(part.end_s));
    if (right <= left) continue;
    pen.fillStyle = colourOf(part, labels);
    pen.fillRect(left, 0, Math.max(2, right - left), height); // so that ten seconds in a night can be seen
    if (right - left > 40 && right - left > pen.measureText(nameOf(part)).width + 12) {
      pen.fillStyle = "#000";
      pen.fillText(nameOf(part), left + 6, height / 2);
    }
  }
}

function drawScores(lane, { times_s, scores, threshold }, colour) {
  const { pen, width, height } = lane;
  const yAt = (score) => 18 + (1 - score) * (height - 20); // under the caption
  drawLine(lane, times_s, scores.map((score) => (score === null ? null : yAt(score))), colour);
  drawCaption(lane, threshold ? `Score; dashed: threshold, ${percent(threshold)}` : "Score", 9);
  if (!threshold) return;
  pen.setLineDash([5, 4]);
  pen.lineWidth = 1;
  pen.strokeStyle = themed("--faint");
  pen.beginPath();
  pen.moveTo(0, yAt(threshold));
  pen.lineTo(width, yAt(threshold));
  pen.stroke();
}

function drawLevel(lane, picture) {
  if (!picture) return;
  const timesS = picture.levels_dbfs.map((_, n) => picture.start_s + (n + 0.5) * picture.column_s);
  const ys = picture.levels_dbfs.map((level) => 1 + Math.min(1, Math.max(0, level / QUIETEST_DBFS)) * (lane.height - 2));
  drawLine(lane, timesS, ys, themed("--accent"));
  drawCaption(lane, `Level, −${-QUIETEST_DBFS} to 0 dBFS`, lane.height - 7);
}

/** A null in `ys` breaks the line. */
function drawLine({ pen, xAt }, timesS, ys, colour) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: 1.5, lineJoin: "round", lineCap: "round" });
  pen.beginPath();
  ys.forEach((y, n) => {
    if (y === null) return;
    if (!n || ys[n - 1] === null) pen.moveTo(xAt(timesS[n]) - 0.1, y);
    pen.lineTo(xAt(timesS[n]), y);
  });
  pen.stroke();
}

function drawCaption({ pen }, text, y) {
  pen.fillStyle = themed("--faint");
  pen.font = "11px system-ui, sans-serif";
  pen.fillText(text, 6, y);
}
