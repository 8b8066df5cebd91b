// What a client keeps so that it can resume: the audio since the last window that was answered,
// and the config and the decision that held there.

/** @typedef {import("./types").Config} Config */
/** @typedef {import("./types").Message} Message */
/** @typedef {import("./types").Update} Update */

/**
 * The audio between two updates. `startS` is the time of the first byte that was ever in it.
 * @typedef {{ config: Config, update: Update, startS: number, chunks: Uint8Array[], bytes: number, forgotten: number }} Run
 */

const BYTES_A_SAMPLE = { pcm_s16le: 2, pcm_f32le: 4 };

export class Replay {
  /** @type {Run[]} */
  #runs;
  #frameBytes;
  /** @type {{ last_label?: string, last_program?: string }} */
  #decision = {};
  #answeredS = -1;

  /** @param {Config} config */
  constructor(config) {
    const sampleBytes = BYTES_A_SAMPLE[config.encoding ?? "pcm_s16le"];
    if (!sampleBytes) throw new TypeError("encoding must be pcm_s16le or pcm_f32le.");
    if (!(config.sample_rate > 0)) throw new TypeError("The config needs sample_rate.");
    this.#frameBytes = sampleBytes * (config.channels ?? 1);
    this.#runs = [{ config, update: {}, startS: config.offset_s ?? 0, chunks: [], bytes: 0, forgotten: 0 }];
  }

  /** The seconds of audio that are kept. */
  get keptS() {
    return this.#timeAt(this.#last, this.#last.bytes) - this.#timeAt(this.#runs[0], this.#runs[0].forgotten);
  }

  /** @param {Uint8Array} chunk */
  addAudio(chunk) {
    this.#last.chunks.push(chunk);
    this.#last.bytes += chunk.length;
  }

  /** @param {Update} update */
  addUpdate(update) {
    const config = { ...this.#last.config, ...update };
    const startS = this.#timeAt(this.#last, this.#last.bytes);
    this.#runs.push({ config, update: { ...update }, startS, chunks: [], bytes: 0, forgotten: 0 });
  }

  /** Yields what a new connection must be sent first. */
  *messages() {
    const [first, ...later] = this.#runs;
    yield JSON.stringify({ ...first.config, ...this.#decision, offset_s: this.#timeAt(first, first.forgotten) });
    yield* first.chunks;
    for (const { update, chunks } of later) {
      yield JSON.stringify({ update });
      yield* chunks;
    }
  }

  /**
   * Takes note of a message, and says whether it is more than a repeat after a resumption.
   * @param {Message} message
   */
  isNews({ window, change, heartbeat }) {
    if (change) this.#decision = { last_label: change.label, last_program: change.program ?? undefined };
    const startS = window?.start_s ?? heartbeat?.offset_s;
    if (startS === undefined) return true;
    if (startS <= this.#answeredS) return false;
    this.#answeredS = startS;
    this.#forgetBefore(startS);
    return true;
  }

  get #last() {
    return this.#runs[this.#runs.length - 1];
  }

  /** @param {number} timeS */
  #forgetBefore(timeS) {
    while (this.#runs[1]?.startS <= timeS) this.#runs.shift();
    const [run] = this.#runs;
    const byte = Math.min(run.bytes, Math.round((timeS - run.startS) * run.config.sample_rate) * this.#frameBytes);
    while (run.forgotten < byte) {
      const spare = Math.min(byte - run.forgotten, run.chunks[0].length);
      if (spare === run.chunks[0].length) run.chunks.shift();
      else run.chunks[0] = run.chunks[0].subarray(spare);
      run.forgotten += spare;
    }
  }

  /**
   * @param {Run} run
   * @param {number} byte
   */
  #timeAt(run, byte) {
    return run.startS + byte / this.#frameBytes / run.config.sample_rate;
  }
}
