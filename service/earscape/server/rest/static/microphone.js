// The microphone: opening it, recording it, and saying what is wrong with it.

import { warn } from "./notices.js";
import { Tape } from "./tape.js";

export const BANDS = 96;

// These three are made to remove everything but a voice, which is to remove the scene.
const UNPROCESSED = { noiseSuppression: false, echoCancellation: false, autoGainControl: false };
const LONGEST_S = 2 * 3600; // 700 MB at 48 kHz
const REFUSALS = {
  NotAllowedError: "The browser was not allowed to use the microphone. Allow it for this page, and try again.",
  NotFoundError: "There is no microphone. Plug one in, or try a sample.",
  NotReadableError: "The microphone cannot be opened. Is another program using it?",
};

export class Microphone {
  /** What it has heard, once it is open. */
  tape = null;
  /** Gets each block of samples, after the tape. */
  onBlock = () => {};
  #context;
  #analyser;
  #track;
  #isClosed = false;

  /** `onEnd` gets the reason, if the recording has to end before `close` is called. */
  constructor(onEnd) {
    this.onEnd = onEnd;
  }

  /** Resolves once it records, or `close` was called meanwhile. */
  async open(onAllowed) {
    if (!navigator.mediaDevices) throw new Error("Browsers give the microphone only to pages on HTTPS or localhost.");
    const media = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED }).catch((error) => {
      throw new Error(REFUSALS[error.name] ?? `The microphone cannot be opened (${error.message}).`);
    });
    [this.#track] = media.getAudioTracks();
    if (this.#isClosed) return this.#track.stop();
    onAllowed();
    const context = (this.#context = new AudioContext());
    await context.audioWorklet.addModule(new URL("capture.js", import.meta.url)).catch(() => {
      throw new Error("The page's recorder cannot be loaded. Is Earscape still running?");
    });
    if (this.#isClosed) return;
    const capture = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" });
    this.#analyser = new AnalyserNode(context, { minDecibels: -110, maxDecibels: -30, smoothingTimeConstant: 0 });
    const source = context.createMediaStreamSource(media);
    source.connect(capture);
    source.connect(this.#analyser);
    this.tape = new Tape(context.sampleRate);
    capture.port.onmessage = ({ data }) => this.#record(data);
    this.#track.onended = () => this.onEnd("The microphone was unplugged, or taken away from this page.");
    context.onstatechange = this.#track.onmute = this.#track.onunmute = () => this.#warn();
    addEventListener("click", this.#resume);
    setTimeout(() => this.#warn(), 1000); // a context that never starts changes no state
  }

  close() {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#track?.stop();
    this.#context?.close();
    removeEventListener("click", this.#resume);
    warn(this);
  }

  get isPaused() {
    return this.#context.state !== "running";
  }

  /** Gives the present spectrum, on the mel scale up to 8 kHz. */
  spectrum() {
    const bins = new Uint8Array(this.#analyser.frequencyBinCount);
    this.#analyser.getByteFrequencyData(bins);
    const binHz = this.#context.sampleRate / this.#analyser.fftSize;
    const hzAt = (band) => 700 * ((1 + 8000 / 700) ** ((band + 1) / BANDS) - 1);
    return Uint8Array.from({ length: BANDS }, (_, band) => bins[Math.round(hzAt(band) / binHz)]);
  }

  #resume = () => this.isPaused && this.#context.resume();

  #record(block) {
    if (this.#isClosed) return;
    this.tape.add(block);
    this.onBlock(block);
    if (this.tape.durationS >= LONGEST_S) this.onEnd("The page records for 2 hours at most; `earscape listen` has no limit.");
  }

  #warn() {
    if (this.#isClosed) return;
    if (this.isPaused) warn(this, "The browser has paused the microphone. Click or tap the page to go on.");
    else warn(this, this.#track.muted ? "The system has muted the microphone." : undefined);
  }
}
