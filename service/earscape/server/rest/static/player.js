// Plays a recording from any moment. Browsers lack many formats, and seek in others only roughly,
// so the server decodes a few minutes around that moment. Only a plain WAV is played as it is.

import { address, call } from "./api.js";
import { byId } from "./dom.js";
import { showError } from "./notices.js";

const EXCERPT_S = 180; // as long as the server makes them
const LEAD_S = 10; // so that stepping back a little needs no other excerpt
const LAST_S = 0.1;

const audio = byId("player");
const button = byId("play");

let file = null;
let durationS = 0;
let excerpt = null; // what `audio` holds: { startS, endS, channel }
let wantedS = 0; // the position, while `audio` does not hold it
let loading = new AbortController();
let listener = () => {};

export const positionS = () => wantedS ?? excerpt.startS + audio.currentTime;

export function onPosition(newListener) {
  listener = newListener;
}

/** Stops the sound, and takes the next file and its length, or nothing. */
export function loadPlayer(newFile, newDurationS = 0) {
  pause();
  file = newFile;
  durationS = newDurationS;
  excerpt = null;
  wantedS = 0;
  button.hidden = !file;
}

export function setPosition(timeS) {
  const withinS = Math.min(Math.max(0, timeS), durationS);
  if (!audio.paused) return playFrom(withinS, excerpt.channel);
  pause();
  wantedS = withinS;
  listener();
}

export function togglePlaying() {
  if (button.textContent !== "Play") pause();
  else playFrom(positionS() > durationS - LAST_S ? 0 : positionS(), excerpt?.channel);
}

/** Without a channel, the server follows the strongest, as the tasks do. */
export async function playFrom(timeS, channel = null) {
  if (!file) return;
  pause();
  const { signal } = (loading = new AbortController());
  wantedS = timeS;
  listener();
  button.textContent = "Wait…";
  try {
    const isHeld = excerpt?.channel === channel && excerpt.startS <= timeS && timeS < excerpt.endS - LAST_S;
    if (!isHeld) await loadExcerpt(timeS, channel, signal);
    audio.currentTime = timeS - excerpt.startS;
    wantedS = null;
    button.textContent = "Pause";
    await audio.play();
  } catch (error) {
    if (signal.aborted) return;
    pause();
    // Safari plays only straight after a click, and the next one finds the excerpt loaded.
    if (error.name !== "NotAllowedError") showError(`This cannot be played. ${error.message}`);
  }
}

function pause() {
  loading.abort();
  audio.pause();
  button.textContent = "Play";
}

async function loadExcerpt(timeS, channel, signal) {
  excerpt = null;
  // The browser's length is another where a header is wrong, or a recorder skipped silences.
  if ((await isMonoWav(file)) && Math.abs((await load(file, signal).catch(() => NaN)) - durationS) < LAST_S) {
    excerpt = { startS: 0, endS: Infinity, channel };
    return;
  }
  const startS = Math.max(0, Math.min(timeS - LEAD_S, durationS - EXCERPT_S));
  await load(await call(address("web/sound", { start_s: startS, channel }), { body: file, signal }), signal);
  const isLast = startS + EXCERPT_S > durationS - LAST_S;
  excerpt = { startS, endS: isLast ? Infinity : startS + EXCERPT_S, channel };
}

async function isMonoWav(blob) {
  const head = String.fromCharCode(...new Uint8Array(await blob.slice(0, 24).arrayBuffer()));
  return /^RIFF.{4}WAVEfmt .{4}\x01\0\x01\0$/s.test(head); // PCM, and one channel
}

/** Resolves to the length of the sound, as the browser finds it. */
async function load(blob, signal) {
  signal.throwIfAborted();
  URL.revokeObjectURL(audio.src);
  audio.src = URL.createObjectURL(blob);
  await new Promise((resolve, reject) => {
    audio.onloadedmetadata = resolve;
    audio.onerror = () => reject(new Error("The browser refuses the sound."));
    audio.load();
  });
  signal.throwIfAborted();
  return audio.duration;
}

audio.addEventListener("timeupdate", () => listener());
audio.addEventListener("pause", () => {
  if (audio.paused && button.textContent === "Pause") button.textContent = "Play"; // by a media key, say
});
audio.addEventListener("ended", () => {
  if (excerpt && excerpt.endS < durationS) playFrom(excerpt.endS, excerpt.channel);
});
button.addEventListener("click", togglePlaying);
