// Numbers and labels as people read them, and each label's colour.

const PALETTE = [
  "#e4572e", "#f3a712", "#7d8ca3", "#3d6fd1", "#b84fc7", "#3aa981", "#8a6b4a",
  "#35b6d6", "#a9b8d0", "#8fb0f5", "#e59bef", "#8fdcb9", "#cfa97c", "#9be3f2",
];

export const colourOf = (label, labels) => PALETTE[Math.max(0, labels.indexOf(label)) % PALETTE.length];

export const named = (label) => label.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());

export const percent = (share) => `${Math.round(100 * share)}%`;

export function clock(seconds) {
  const whole = Math.round(seconds);
  const two = (number) => String(number).padStart(2, "0");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

/** Gives 0.0042 and "Wh" as "4.2 mWh". */
export function measure(value, unit) {
  const scales = [[1, ""], [1e-3, "m"], [1e-6, "µ"]];
  const [scale, prefix] = scales.find(([least]) => value >= least) ?? scales.at(-1);
  return `${Number((value / scale).toPrecision(2))} ${prefix}${unit}`;
}
