// A result as files to keep. The server writes them, with the command line's writers.

import { address, call } from "./api.js";
import { byId } from "./dom.js";
import { showError } from "./notices.js";

const SUFFIXES = { json: "json", csv: "csv", audacity: "labels.txt", raven: "selections.txt" };
const KEPT_MS = 60_000; // Safari reads a download's address only after the click has returned

export function offerDownloads({ file, origin }, task, result) {
  for (const button of byId("takeaway").querySelectorAll("[data-format]")) {
    const { format } = button.dataset;
    button.onclick = () =>
      call(address("web/export", { task, format, name: file.name }), { body: result }).then(
        (text) => {
          showError(null);
          saveFile(text, `${file.name}.${task}.${SUFFIXES[format]}`);
        },
        (error) => showError(error.message),
      );
  }
  byId("save").hidden = origin === "file";
  byId("save").onclick = () => saveFile(file, file.name);
}

export function saveFile(blob, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), KEPT_MS);
}
