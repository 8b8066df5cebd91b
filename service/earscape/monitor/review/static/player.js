// An event's spectrogram and sound. The next few are fetched ahead, so that none is waited for.

import { get, request } from "./api.js";
import { $, showError } from "./dom.js";

const KEPT = 8;
const COLOURS = [[8, 12, 28], [45, 50, 120], [20, 140, 140], [150, 210, 80], [255, 245, 170]];

const audio = $("audio");
const canvas = $("#plot canvas");
const fetched = new Map();
let shown = null;
let seconds = 1;

export function preload(event) {
  if (!event?.has_clip) return null;
  if (!fetched.has(event.id)) {
    const sound = request(`events/${event.id}/clip`).then((response) => response.blob());
    const both = Promise.all([sound, get(`events/${event.id}/spectrogram`)]);
    both.catch(() => fetched.delete(event.id));
    fetched.set(event.id, both);
    if (fetched.size > KEPT) fetched.delete(fetched.keys().next().value);
  }
  return fetched.get(event.id);
}

export async function show(event, { play }) {
  if (event?.id === shown?.id) return;
  shown = event;
  audio.pause();
  URL.revokeObjectURL(audio.src);
  audio.removeAttribute("src");
  audio.load();
  canvas.width = 0;
  $("#extent").hidden = $("#playhead").hidden = $("#play").disabled = true;
  $("#no-clip").hidden = !event || event.has_clip;
  const loaded = await preload(event)?.catch(showError);
  if (!loaded || event !== shown) return;
  draw(loaded[1]);
  $("#extent").style.left = percent(event.clip_start_s);
  $("#extent").style.width = percent(event.clip_end_s - event.clip_start_s);
  $("#extent").hidden = $("#playhead").hidden = $("#play").disabled = false;
  audio.src = URL.createObjectURL(loaded[0]);
  // An event's first window only just reaches the sound, so playing starts a little way in.
  seek(Math.min(event.clip_start_s + 1.5, (event.clip_start_s + event.clip_end_s) / 2));
  if (play) start();
}

export const toggle = () => (audio.paused ? start() : audio.pause());
export const stop = () => audio.pause();

function start() {
  audio.play().catch(() => {}); // the browser wants a tap first, or the next event has come
}

function seek(time) {
  audio.currentTime = time;
  $("#playhead").style.left = percent(time);
}

const percent = (time) => `${(100 * time) / seconds}%`;

function draw({ bands, column_s, shades }) {
  const values = Uint8Array.from(atob(shades), (char) => char.charCodeAt(0));
  const columns = values.length / bands;
  const image = new ImageData(columns, bands);
  const palette = Array.from({ length: 256 }, (_, shade) => colour(shade / 256));
  values.forEach((shade, at) => {
    const row = bands - 1 - (at % bands);
    image.data.set(palette[shade], 4 * (row * columns + Math.floor(at / bands)));
  });
  seconds = columns * column_s;
  Object.assign(canvas, { width: columns, height: bands });
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function colour(share) {
  const place = share * (COLOURS.length - 1);
  const [from, to] = COLOURS.slice(Math.floor(place));
  return [...from.map((value, at) => value + (to[at] - value) * (place % 1)), 255];
}

function followPlayback() {
  $("#play span").textContent = audio.paused ? "Play" : "Pause";
  if (audio.paused) return;
  $("#playhead").style.left = percent(audio.currentTime);
  requestAnimationFrame(followPlayback);
}

audio.onplay = followPlayback;
$("#plot").onclick = ({ clientX }) => {
  const box = canvas.getBoundingClientRect();
  seek((seconds * (clientX - box.left)) / box.width);
  start();
};
