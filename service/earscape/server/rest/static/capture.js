// Runs on the audio thread, and passes the microphone's samples on as 16-bit blocks of about 0.1 s.

registerProcessor("capture", class extends AudioWorkletProcessor {
  block = new Int16Array(128 * Math.round(sampleRate / 1280));
  filled = 0;

  process([[samples]]) {
    // Some browsers give a muted microphone no channel. Its time must count all the same.
    for (const sample of samples ?? new Float32Array(128)) {
      this.block[this.filled++] = Math.max(-32768, Math.min(32767, Math.round(32768 * sample)));
      if (this.filled === this.block.length) {
        this.port.postMessage(this.block);
        this.filled = 0;
      }
    }
    return true;
  }
});
