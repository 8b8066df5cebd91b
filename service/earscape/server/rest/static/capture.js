// Runs on the audio thread, and passes the microphone's samples on in blocks of about 0.1 s.

registerProcessor("capture", class extends AudioWorkletProcessor {
  block = new Float32Array(128 * Math.round(sampleRate / 1280));
  filled = 0;

  process([[samples]]) {
    for (const sample of samples ?? []) {
      this.block[this.filled++] = sample;
      if (this.filled === this.block.length) {
        this.port.postMessage(this.block);
        this.filled = 0;
      }
    }
    return true;
  }
});
