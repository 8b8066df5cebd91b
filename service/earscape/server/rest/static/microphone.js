// The microphone, streamed to the server.

import { address, apiKey } from "./api.js";

export const BANDS = 96;

// These three are made to remove everything but a voice, which is to remove the scene.
const UNPROCESSED = { noiseSuppression: false, echoCancellation: false, autoGainControl: false };
const MOST_UNSENT_BYTES = 4 << 20;
const REFUSALS = {
  NotAllowedError: "The browser was not allowed to use the microphone. Allow it for this page, and try again.",
  NotFoundError: "There is no microphone. Plug one in, or choose a file.",
  NotReadableError: "The microphone cannot be opened. Is another program using it?",
};

/**
 * Streams until `signal` aborts, and resolves to the stream's summary.
 * `onColumn` gets a spectrum and its time, and `onMessage` each window or change.
 */
export async function listen(config, { signal, onColumn, onMessage }) {
  if (!navigator.mediaDevices) throw new Error("Browsers give the microphone only to pages on HTTPS or localhost.");
  const microphone = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED }).catch((error) => {
    throw new Error(REFUSALS[error.name] ?? `The microphone cannot be opened (${error.message}).`);
  });
  const context = new AudioContext();
  try {
    await context.audioWorklet.addModule(new URL("capture.js", import.meta.url));
    signal.throwIfAborted();
    const capture = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" });
    const analyser = new AnalyserNode(context, { minDecibels: -110, maxDecibels: -30, smoothingTimeConstant: 0 });
    const source = context.createMediaStreamSource(microphone);
    source.connect(capture);
    source.connect(analyser);
    return await new Promise((resolve, reject) => {
      const socket = connect(resolve, reject, onMessage);
      let sent = 0;
      const end = () => {
        capture.port.onmessage = null;
        if (sent > context.sampleRate / 5) return socket.send('{"end": true}');
        reject(new DOMException("Stopped before anything was heard.", "AbortError"));
        socket.close();
      };
      signal.addEventListener("abort", end);
      microphone.getAudioTracks()[0].onended = end; // it was unplugged
      socket.onopen = () => {
        socket.send(JSON.stringify({ ...config, encoding: "pcm_f32le", sample_rate: context.sampleRate }));
        capture.port.onmessage = ({ data }) => {
          if (socket.bufferedAmount > MOST_UNSENT_BYTES) {
            reject(new Error("The connection is too slow for live audio."));
            return socket.close();
          }
          socket.send(data);
          sent += data.length;
          onColumn(spectrum(analyser), sent / context.sampleRate);
        };
      };
    });
  } finally {
    for (const track of microphone.getTracks()) track.stop();
    context.close();
  }
}

function connect(resolve, reject, onMessage) {
  const url = address("v1/stream");
  url.protocol = url.protocol.replace("http", "ws");
  // A browser cannot set a WebSocket's headers, so the key goes in a subprotocol's name.
  const escaped = apiKey()?.replace(/[^\w-]/g, (character) => `%${character.charCodeAt(0).toString(16)}`);
  const socket = new WebSocket(url, ["earscape", ...(escaped ? [`earscape.key.${escaped}`] : [])]);
  let answered = false;
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    answered = true;
    if (message.error) reject(new Error(message.error.detail));
    else if (message.summary) resolve(message.summary);
    else onMessage(message);
  };
  const refused = `The server refused the live stream. Whoever runs it may need to add ${location.origin} to EARSCAPE_ALLOWED_ORIGINS.`;
  socket.onclose = () => reject(new Error(answered ? "The connection to the server was lost." : refused));
  return socket;
}

/** The present spectrum, on the mel scale up to 8 kHz. */
function spectrum(analyser) {
  const bins = new Uint8Array(analyser.frequencyBinCount);
  analyser.getByteFrequencyData(bins);
  const hzAt = (band) => 700 * ((1 + 8000 / 700) ** ((band + 1) / BANDS) - 1);
  return Uint8Array.from({ length: BANDS }, (_, band) => bins[Math.round((hzAt(band) * analyser.fftSize) / analyser.context.sampleRate)]);
}
