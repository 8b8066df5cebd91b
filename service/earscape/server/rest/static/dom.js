// Making elements. Text from files, models and the server is only ever set as text.

export const byId = (id) => document.getElementById(id);

export function element(tag, children = [], style = {}) {
  const made = document.createElement(tag);
  made.append(...[children].flat());
  Object.assign(made.style, style);
  return made;
}

/** Leaves the same text alone, since a screen reader speaks whatever is set. */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}
