// A file, a sample or what the microphone heard, and what the server says about it.

import { address, call, callForJson } from "./api.js";
import { EarscapeError } from "./client/stream.js";

const TABLE_NAME = /\.(csv|tsv|npy)(\.gz)?$/i;

const unusable = (message) => new EarscapeError("unsupported_audio", message);

export class Recording {
  /** The spectrogram of all of it, once asked for; null if it has no sound. */
  picture;
  #answers = new Map();

  /** `origin` is "file", "folder", "sample" or "microphone". */
  constructor(file, origin = "file") {
    this.file = file;
    this.origin = origin;
  }

  /** Gives { result, report, url, latencyS } or { error }, or nothing before `analyse`. */
  answerFor({ task, model }) {
    return this.#answers.get(`${task} ${model}`);
  }

  forgetErrors() {
    for (const [key, answer] of this.#answers) if (answer.error) this.#answers.delete(key);
  }

  async analyse(choice, signal, onProgress) {
    const answer = await this.#ask(choice, signal, onProgress).catch(async (error) => {
      signal.throwIfAborted();
      return { error: await this.#explain(error, choice) };
    });
    this.#answers.set(`${choice.task} ${choice.model}`, answer);
  }

  async #ask({ task, model }, signal, onProgress) {
    if (this.origin === "folder") {
      throw unusable(`This is a folder. Drop the files that are in it, or give it to \`earscape ${task}\`.`);
    }
    const url = address(`v1/${task}`, { model });
    const started = performance.now();
    const result = await call(url, { body: this.file, signal, onProgress });
    const latencyS = (performance.now() - started) / 1000;
    const report = await callForJson(address("web/report", { task }), { body: result, signal });
    return { result, report, url, latencyS };
  }

  async #explain(error, { task }) {
    if (error.code === "unsupported_audio" && task !== "egocentric" && TABLE_NAME.test(this.file.name)) {
      return unusable("This is a table, not audio. If it holds a wearable's features, choose Wearable.");
    }
    // A browser reports a file that it cannot read as a network error.
    if (error.code === "unreachable" && !(await this.#isReadable())) {
      return unusable("The file cannot be read. If it has been moved or changed, choose it again.");
    }
    return error;
  }

  #isReadable() {
    return this.file.slice(0, 1).arrayBuffer().then(() => true, () => false);
  }

  /** Resolves to the spectrogram and the levels of a span, or of all of it. */
  async fetchPicture(signal, span = {}) {
    const picture = await callForJson(address("web/spectrogram", span), { body: this.file, signal });
    return { ...picture, shades: Uint8Array.from(atob(picture.shades), (byte) => byte.charCodeAt(0)) };
  }
}

export async function sampleFor(task, signal) {
  const sound = await call(address(`web/samples/${task}.ogg`), { signal });
  return new Recording(new File([sound], `${task}-sample.ogg`), "sample");
}

export function dropped(transfer) {
  return [...transfer.items]
    .filter((item) => item.kind === "file")
    .map((item) => new Recording(item.getAsFile(), item.webkitGetAsEntry?.()?.isDirectory ? "folder" : "file"));
}
