// Building the page. Names and labels are users' text, and only ever become text nodes.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

/** Wrap a handler so that its failure is shown, and its success clears the last one. */
export const reporting = (handler) => async (...args) => {
  try {
    $("#error").hidden = true;
    await handler(...args);
  } catch (error) {
    showError(error);
  }
};

export function showError(error) {
  Object.assign($("#error"), { textContent: error.message, hidden: false });
}

/** Open a dialog that has one input, and resolve to its text, or to null if cancelled. */
export function ask(dialog) {
  const input = dialog.querySelector("input");
  input.value = "";
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "ok" ? input.value.trim() : null);
  });
}

export const words = (label) => label.replaceAll("_", " ");

export const counted = (count, one, many = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

export function length(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return `${Math.round(seconds / 3600).toLocaleString("en")} h`;
}
