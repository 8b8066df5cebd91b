// The status line, warnings that last as long as their cause, and the error.

import { byId, setText } from "./dom.js";

const PRIVACY = byId("status").textContent;
const warnings = new Map(); // by whoever gave them

export function say(status = PRIVACY) {
  setText(byId("status"), status);
}

/** Takes no text to take a warning back. */
export function warn(source, text) {
  if (warnings.get(source) === text) return;
  if (text) warnings.set(source, text);
  else warnings.delete(source);
  show(byId("warning"), [...new Set(warnings.values())].join(" "));
}

/** Takes no message to take the error back. `rescue` saves a recording that exists nowhere else. */
export function showError(message, { remedy, remedyName = "Try again", rescue } = {}) {
  Object.assign(byId("remedy"), { hidden: !remedy, onclick: remedy, textContent: remedyName });
  Object.assign(byId("rescue"), { hidden: !rescue, onclick: rescue });
  show(byId("error"), message ?? "");
}

function show(line, text) {
  setText(line, text);
  line.hidden = !text;
  byId("notices").hidden = byId("warning").hidden && byId("error").hidden;
  if (text) byId("notices").scrollIntoView({ block: "nearest" });
}
