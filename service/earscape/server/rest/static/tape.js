// What the microphone has heard, kept in this tab, so that it can be analysed as a file.

const BLOCKS_A_BLOB = 100; // a browser may move Blobs out of memory, but not arrays

export class Tape {
  #blobs = [];
  #blocks = [];
  #samples = 0;
  #started = new Date();

  constructor(rateHz) {
    this.rateHz = rateHz;
  }

  get durationS() {
    return this.#samples / this.rateHz;
  }

  /** Takes an Int16Array. */
  add(block) {
    this.#samples += block.length;
    if (this.#blocks.push(block) === BLOCKS_A_BLOB) this.#blobs.push(new Blob(this.#blocks.splice(0)));
  }

  /** Gives a WAV file, named after the time in UTC at which it began. */
  toFile() {
    const bytes = 2 * this.#samples;
    const numbers = (...values) => Uint32Array.from(values);
    const format = [numbers(16), Uint16Array.of(1, 1), numbers(this.rateHz, 2 * this.rateHz), Uint16Array.of(2, 16)];
    const header = ["RIFF", numbers(36 + bytes), "WAVEfmt ", ...format, "data", numbers(bytes)];
    const time = this.#started.toISOString().replace(/[-:]|\.\d+/g, "");
    return new File([...header, ...this.#blobs, ...this.#blocks], `microphone_${time}.wav`, { type: "audio/wav" });
  }
}
