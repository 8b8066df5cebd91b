// Runs before the page, in every test.

// What Safari 16 lacks.
delete AbortSignal.any;
delete CanvasRenderingContext2D.prototype.reset;
delete Promise.withResolvers;
delete Array.fromAsync;
delete Object.groupBy;
delete URL.canParse;

// The page's microphone, for tests to look at and to speak into.
window.rig = { ask: navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices) };
navigator.mediaDevices.getUserMedia = async (wish) => {
  const media = await rig.ask(wish);
  [rig.track] = media.getTracks();
  return media;
};
window.AudioWorkletNode = class extends AudioWorkletNode {
  constructor(...parameters) {
    super(...parameters);
    rig.context = this.context;
    rig.port = this.port;
    // In place of the audio thread's port, so that a minute of sound need not take a minute.
    if (rig.isWired) Object.defineProperty(this, "port", { value: (rig.port = {}) });
  }
};
rig.speak = (base64) => {
  const samples = new Int16Array(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)).buffer);
  const size = rig.context.sampleRate / 2;
  for (let start = 0; start < samples.length; start += size) {
    rig.port.onmessage({ data: samples.slice(start, start + size) });
  }
};
