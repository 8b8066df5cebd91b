// The API key, which lasts as long as the tab.

import { byId } from "./dom.js";

const STORED_KEY = "earscape-key";

export const apiKey = () => sessionStorage.getItem(STORED_KEY) ?? undefined;

/** Resolves once the user has given a key, and rejects if they cancel. */
export function askForKey() {
  const dialog = byId("key-dialog");
  if (!dialog.open) {
    byId("key-hint").textContent = apiKey() ? "That key was refused. Try another." : "It is kept until you close this tab.";
    byId("key").value = "";
    dialog.returnValue = "";
    dialog.showModal();
  }
  return new Promise((resolve, reject) => {
    const closed = () => {
      if (!dialog.returnValue) return reject(new Error("This server needs an API key; ask whoever runs it."));
      // A header can carry nothing else, and no key has anything else.
      sessionStorage.setItem(STORED_KEY, byId("key").value.trim().replace(/[^!-~]/g, "?") || "?");
      resolve();
    };
    dialog.addEventListener("close", closed, { once: true });
  });
}
