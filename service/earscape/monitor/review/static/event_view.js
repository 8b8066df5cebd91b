// How an event reads, on its card and in the list.

import { $, element, length, words } from "./dom.js";

// The source's own clock, whatever the zone of this browser.
const clock = (event) => event.time.slice(0, 19).replace("T", " ");
const zone = (event) => `UTC${event.time.slice(19).replace("Z", "")}`;

export function verdictText({ verdict, true_label, label }) {
  if (verdict === "right") return `right, ${words(label)}`;
  return true_label ? `wrong, ${words(true_label)}` : "wrong";
}

export function showCard(event, labels, markAs) {
  const label = words(event.label);
  $("#question").textContent = `${label[0].toUpperCase()}${label.slice(1)}?`;
  $("#score").textContent = [
    event.verdict && `Marked ${verdictText(event)}`,
    event.near_miss && "near miss",
    `score ${event.score.toFixed(2)}`,
  ].filter(Boolean).join(" · ");
  const facts = [event.source, `${clock(event)} ${zone(event)}`, length(event.duration_s)];
  $("#facts").textContent = [...facts, `event ${event.id}`].join(" · ");
  $("#facts").title = event.file ? `${event.file}, at ${event.file_start_s} s` : event.model;
  const button = (key, text, name) => {
    const properties = { onclick: () => markAs(name) };
    const node = element("button", properties, key && element("kbd", {}, key), ` ${text}`);
    node.dataset.key = key.toLowerCase();
    return node;
  };
  const keys = "1234567890abcdefghijklm";
  $("#labels").replaceChildren(
    ...labels.map((name, at) => button(keys[at]?.toUpperCase() ?? "", words(name), name)),
    button("O", "Another label…", null),
  );
}

export function listItem(event, isCurrent, onclick) {
  const figure = event.similarity == null
    ? event.score.toFixed(2)
    : `${Math.round(100 * event.similarity)}% alike`;
  const what = event.verdict ? verdictText(event) : words(event.label);
  const button = element(
    "button",
    { onclick, className: event.verdict ?? "" },
    element("span", {}, `${event.source} · ${what}`),
    element("b", {}, figure),
    element("small", {}, `${clock(event)} · ${length(event.duration_s)}`),
  );
  button.setAttribute("aria-current", isCurrent);
  return element("li", {}, button);
}
