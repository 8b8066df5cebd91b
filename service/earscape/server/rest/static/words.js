// Numbers and labels as people read them, and their colours.

const PALETTE = [
  "#e4572e", "#f3a712", "#a3b83a", "#5b8ae6", "#b84fc7", "#3aa981", "#a8845c",
  "#35b6d6", "#d3df8f", "#8fb0f5", "#e59bef", "#8fdcb9", "#cfa97c", "#9be3f2",
];
const KINDS = {
  unknown: { name: "Unknown", colour: "#9aa3a0" },
  silent: { name: "Not heard", colour: "#dfe3e1" },
  near_miss: { name: "Near miss", colour: "#f3c969" },
};

export const named = (label) => label.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());

/** These two take a part or a bar of a report. */
export const nameOf = ({ kind, label }) => KINDS[kind]?.name ?? named(label);
export const colourOf = ({ kind, label }, labels) =>
  KINDS[kind]?.colour ?? PALETTE[Math.max(0, labels.indexOf(label)) % PALETTE.length];

export const percent = (share) => `${Math.round(100 * share)}%`;

/** Gives 65.04 as "1:05", or with tenths as "1:05.0". */
export function clock(seconds, withTenths = false) {
  const tenths = withTenths ? Math.round(10 * seconds) : 10 * Math.round(seconds);
  const whole = Math.floor(tenths / 10);
  const two = (number) => String(number).padStart(2, "0");
  const hours = Math.floor(whole / 3600);
  const minutes = Math.floor(whole / 60) % 60;
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}${withTenths ? `.${tenths % 10}` : ""}`;
}

/** Gives 0.0042 and "Wh" as "4.2 mWh". */
export function measure(value, unit) {
  const scales = [[1, ""], [1e-3, "m"], [1e-6, "µ"]];
  const [scale, prefix] = scales.find(([least]) => value >= least) ?? scales.at(-1);
  return `${Number((value / scale).toPrecision(2))} ${prefix}${unit}`;
}
