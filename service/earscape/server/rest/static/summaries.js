// Each task's answer as the one shape that the page shows:
// { answer, detail, program, scoresTitle, scores: [[label, share]], partsTitle, parts }.
// A part has start_s, end_s, label and confidence.

import { clock, named, percent } from "./words.js";

const UNKNOWN = "This sounds like none of the model's labels; the nearest is shown.";
const MOST_SCORES = 5;

const top = (scores) => Object.entries(scores).sort((a, b) => b[1] - a[1]).slice(0, MOST_SCORES);
const counted = (count, thing) => `${count} ${thing}${count === 1 ? "" : "s"}`;

/** Joins neighbours of one label, leaves out a dead microphone's time, and cuts overlaps. */
export function joined(spans) {
  const parts = [];
  for (const span of spans.filter((each) => !each.silent)) {
    const last = parts.at(-1);
    const touches = last && span.start_s - last.end_s < 0.02;
    if (touches && last.label === span.label) {
      last.confidence += (span.confidence - last.confidence) / ++last.count;
      last.end_s = span.end_s;
    } else {
      if (touches) last.end_s = span.start_s;
      parts.push({ ...span, count: 1 });
    }
  }
  return parts;
}

function sharesOfTime(parts) {
  const seconds = new Map();
  for (const { label, start_s, end_s } of parts) seconds.set(label, (seconds.get(label) ?? 0) + end_s - start_s);
  const total = [...seconds.values()].reduce((sum, each) => sum + each, 0);
  return top(Object.fromEntries([...seconds].map(([label, each]) => [label, each / total])));
}

function overTime(spans, duration_s) {
  const parts = joined(spans);
  const scores = sharesOfTime(parts);
  const [longest, share] = scores[0] ?? [""];
  return {
    answer: parts.length > 1 ? `${share > 0.5 ? "Mostly" : "Longest:"} ${longest.replaceAll("_", " ")}` : named(longest),
    detail: `${counted(Math.max(0, parts.length - 1), "change")} in ${clock(duration_s)}.`,
    program: parts.find((part) => part.label === longest)?.program,
    scoresTitle: "Share of the time",
    scores,
    partsTitle: "Segments",
    parts,
  };
}

const OF_TASK = {
  scene: (result) => ({
    answer: named(result.label),
    detail: result.unknown ? UNKNOWN : `${percent(result.confidence)} sure. Speech: ${percent(result.speech_probability)}.`,
    program: result.unknown ? "keep the present one" : result.program,
    scoresTitle: "Top scores",
    scores: top(result.scores),
    parts: [{ start_s: 0, end_s: result.duration_s, label: result.label, confidence: result.confidence }],
  }),
  timeline: (result) => overTime(result.segments, result.duration_s),
  egocentric: (result) => overTime(result.segments, result.duration_s),
  chainsaw: (result) => ({
    answer: result.detected ? "A chainsaw ran" : "No chainsaw",
    detail: `${counted(result.events.length, "event")} in ${clock(result.duration_s)}.`,
    scoresTitle: `Highest score (an event needs ${percent(result.threshold)})`,
    scores: [["chainsaw", result.probability]],
    partsTitle: result.detected && "Events",
    parts: result.events.map((event) => ({ ...event, label: "chainsaw", confidence: event.probability })),
  }),
};

export function summarise(task, result) {
  if (result.silent) {
    return { answer: "Nothing was heard", detail: "The recording is digital silence.", scores: [], parts: [] };
  }
  const summary = OF_TASK[task](result);
  if (result.clipped) summary.detail += " The recording is clipped.";
  return summary;
}

/** A live stream so far: its last change of label, its last window, and its decisions over time. */
export function summariseLive(change, window, spans) {
  const parts = joined(spans);
  const waiting = window?.silent ? "The microphone is silent; is it muted?" : "The first answer takes a few seconds.";
  const sure = window?.label && window.label === change?.label ? ` ${percent(window.confidence)} sure now.` : "";
  const scores = window?.scores ? top(window.scores) : window?.probability !== undefined && [["chainsaw", window.probability]];
  return {
    answer: change ? named(change.label).replace(/^Environment$/, "No chainsaw") : "Listening…",
    detail: !change || window.silent ? waiting : window.unknown ? UNKNOWN : `Since ${clock(change.start_s)}.${sure}`,
    program: change?.program,
    scoresTitle: scores ? "Top scores" : "Share of the time",
    scores: scores || sharesOfTime(parts),
    parts,
  };
}
