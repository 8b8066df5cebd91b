// The open microphone, streamed to the server and shown as it is answered.

import { currentChoice } from "./choice.js";
import { LiveStream } from "./client/stream.js";
import { apiKey } from "./key.js";
import { drawLanes } from "./lanes.js";
import { bareReport, Moment } from "./moment.js";
import { say, warn } from "./notices.js";
import { showReport } from "./view.js";
import { NOT_ANSWERING, watchServer } from "./watchdog.js";

const RETRY_S = 600;
const REDRAW_MS = 150;

/** Streams from now until `signal` aborts. The microphone records all the while, server or none. */
export async function showLive(microphone, signal) {
  say("Listening. Only this tab keeps the sound.");
  const { kind, model, labels } = await currentChoice(signal);
  const { tape } = microphone;
  const moment = new Moment(labels);
  const watchdog = watchServer();
  const stream = new LiveStream(new URL(".", document.baseURI), {
    config: {
      task: kind,
      model,
      sample_rate: tape.rateHz,
      offset_s: tape.durationS,
      scores: kind === "scene" ? true : undefined, // the other tasks always send theirs
    },
    credential: apiKey(),
    retryS: RETRY_S,
    onMessage(message) {
      watchdog.heard();
      moment.addMessage(message);
    },
    onState(state, cause) {
      const text = cause?.code === "overloaded" ? cause.message : NOT_ANSWERING;
      warn(watchdog, state === "resuming" && cause.code !== "idle_timeout" ? text : undefined);
    },
  });
  microphone.onBlock = (block) => {
    stream.send(block);
    moment.addBlock(block, microphone.spectrum(), tape.durationS);
  };
  const report = () => {
    if (microphone.isPaused) return bareReport("Not listening", "The browser is not passing on any sound.");
    const isCurrent = stream.state !== "resuming" && watchdog.isAnswering() && !moment.isStale(tape.durationS);
    return isCurrent ? moment.report() : bareReport("Waiting for the server", "The microphone is still being recorded.");
  };
  const redrawing = setInterval(() => {
    showReport(report(), labels, { isLive: true });
    drawLanes(moment.lanes(tape.durationS));
  }, REDRAW_MS);
  const stop = () => {
    clearInterval(redrawing);
    watchdog.stop();
    warn(watchdog);
    stream.close();
  };
  signal.addEventListener("abort", stop);
  await stream.done.finally(stop);
}
