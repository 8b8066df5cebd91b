// Tells the user when the server hangs. A long analysis looks the same, but passes a health check.

import { warn } from "./notices.js";

const QUIET_MS = 1000;
const PATIENCE_MS = 3000;

export const NOT_ANSWERING = "The server is not answering; still trying.";

/** Checks on the server whenever it has been quiet, until `stop` is called. */
export function watchServer() {
  let timer = null;
  let isStopped = false;
  let isAnswering = true;

  async function check() {
    const mine = timer;
    const options = { cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) };
    const answers = await fetch("healthz", options).then(() => true, () => false);
    if (!isStopped && timer === mine) note(answers);
  }

  function note(answers) {
    isAnswering = answers;
    warn(note, answers ? undefined : NOT_ANSWERING);
    clearTimeout(timer);
    if (!isStopped) timer = setTimeout(check, QUIET_MS);
  }

  note(true);
  return {
    isAnswering: () => isAnswering,
    heard: () => note(true),
    stop() {
      isStopped = true;
      note(true);
    },
  };
}
