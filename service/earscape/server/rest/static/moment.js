// The last half minute of a live stream, as the server's messages tell it. Nothing here is counted
// or kept: when the microphone stops, its recording is analysed as any file is.

import { BANDS } from "./microphone.js";
import { clock, named, percent } from "./words.js";

const SPAN_S = 30;
const STALE_S = 3; // after the next window was due
const MOST_SCORES = 5;

export const bareReport = (answer, sentence) => ({ answer, sentences: [sentence], bars: [], parts: [] });

export class Moment {
  #windows = [];
  #change = null;
  #columns = []; // { endS, shades, level }
  #labels;

  constructor(labels) {
    this.#labels = labels;
  }

  addMessage({ window, change }) {
    // A detector's windows have no label, and take that of the decision, which may be dated back.
    if (window) this.#windows.push({ ...window, decided: this.#change?.label });
    if (!change) return;
    const goesOn = change.label === this.#change?.label && !this.#change.silent; // only the program is new
    this.#change = goesOn ? { ...change, start_s: this.#change.start_s } : change;
    for (const each of this.#windows) if (each.start_s >= change.start_s) each.decided = change.label;
  }

  addBlock(block, shades, endS) {
    const power = block.reduce((sum, sample) => sum + (sample / 32768) ** 2, 0) / block.length;
    this.#columns.push({ endS, shades, level: 10 * Math.log10(power) });
    this.#columns = this.#columns.filter((column) => column.endS > endS - SPAN_S);
    const last = this.#windows.at(-1);
    this.#windows = this.#windows.filter((window) => window.end_s > endS - SPAN_S || window === last);
  }

  isStale(nowS) {
    const window = this.#windows.at(-1);
    return Boolean(window) && nowS - window.end_s > window.end_s - window.start_s + STALE_S;
  }

  /** Gives a report, as the server makes for a file. */
  report() {
    const window = this.#windows.at(-1);
    if (window?.silent) return bareReport("Nothing is heard", "The microphone is silent; is it muted?");
    if (window?.unknown) return bareReport("Unknown sound", "It is like none of the model's labels.");
    if (!window || !this.#change) return bareReport("Listening…", "The first answer takes a few seconds.");

    const { label, start_s, program } = this.#change;
    const isDetector = window.probability !== undefined;
    const scores = Object.entries(isDetector ? { [this.#labels[0]]: window.probability } : (window.scores ?? {}));
    const sentences = [
      `Since ${clock(start_s)}.`,
      window.label === label && `${percent(window.confidence)} sure now.`,
      window.speech_probability != null && `Speech: ${percent(window.speech_probability)}.`,
      window.level_dba != null && `Level: ${Math.round(window.level_dba)} dBFS, A-weighted.`,
    ];
    return {
      answer: isDetector && label !== this.#labels[0] ? `No ${this.#labels[0].replaceAll("_", " ")} now` : named(label),
      sentences: sentences.filter(Boolean),
      program: window.program ?? program,
      bars_title: "Scores now",
      bars: scores.sort((a, b) => b[1] - a[1]).slice(0, MOST_SCORES).map(([label, share]) => ({ label, share })),
      parts: [],
    };
  }

  /** Gives what `drawLanes` takes. */
  lanes(nowS) {
    const endS = Math.max(nowS, SPAN_S);
    const scored = this.#windows.filter((window) => window.probability !== undefined);
    const curve = scored.length && {
      times_s: scored.map((window) => (window.start_s + window.end_s) / 2),
      scores: scored.map((window) => (window.silent ? null : window.probability)),
    };
    return { pictures: this.#pictures(), parts: this.#parts(), curve, labels: this.#labels, startS: endS - SPAN_S, endS };
  }

  #pictures() {
    const columns = this.#columns;
    if (columns.length < 2) return [];
    const shades = new Uint8Array(columns.length * BANDS);
    columns.forEach((column, n) => shades.set(column.shades, n * BANDS));
    const column_s = (columns.at(-1).endS - columns[0].endS) / (columns.length - 1);
    const levels_dbfs = columns.map((column) => column.level);
    return [{ start_s: columns[0].endS - column_s, column_s, bands: BANDS, shades, levels_dbfs }];
  }

  /** Each window is drawn as it was answered. Like neighbours are joined, to make room for a name. */
  #parts() {
    const parts = [];
    for (const { start_s, end_s, silent, unknown, label, decided } of this.#windows) {
      const kind = (silent && "silent") || (unknown && "unknown") || "label";
      const drawn = kind === "label" ? (label ?? (decided === this.#labels[0] && decided)) : kind;
      const last = parts.at(-1);
      if (last?.label === drawn && start_s <= last.end_s + 0.02) last.end_s = end_s;
      else if (drawn) parts.push({ start_s, end_s, kind, label: drawn });
    }
    return parts;
  }
}
