// A live stream to an Earscape server, for browsers and Node. types.d.ts documents it.

import { EarscapeError, mayPass, unreachable } from "./errors.js";
import { openSocket, whyRefused } from "./handshake.js";
import { Replay } from "./replay.js";

export { EarscapeError };

/** @typedef {import("./types").Message} Message */
/** @typedef {import("./types").Options} Options */
/** @typedef {import("./types").State} State */
/** @typedef {import("./types").Summary} Summary */

const CHUNK_BYTES = 1 << 18;
const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 2000;
// A server that has just started, or a token that has just expired, looks like a refusal once.
const MOST_REFUSALS = 3;
// Two of the longest windows: the one that was last answered, and the one that is filling.
const WINDOWS_S = 10;

export class LiveStream {
  /** @type {Promise<Summary | null>} */
  done;
  /** @type {State} */
  state = "connecting";
  #server;
  #options;
  #replay;
  #ended = false;
  #closing = new AbortController();
  /** @type {WebSocket | null} */
  #socket = null; // while one is open
  /** @type {number | null} */
  #failingSince = null;
  #failures = 0;

  /**
   * @param {string | URL} server
   * @param {Options} options
   */
  constructor(server, options) {
    if (!(options.WebSocket ?? globalThis.WebSocket)) {
      throw new TypeError("This Node has no WebSocket: use Node 22, or pass the ws package's as WebSocket.");
    }
    this.#server = new URL(server, globalThis.location?.href);
    if (!this.#server.pathname.endsWith("/")) this.#server.pathname += "/";
    this.#options = options;
    this.#replay = new Replay(options.config);
    this.done = this.#run().finally(() => this.#enter("closed"));
    this.done.catch(() => {}); // the caller may come for it later, in `end`
  }

  get unansweredS() {
    return this.#replay.keptS;
  }

  /** @param {ArrayBufferView} samples */
  send(samples) {
    if (this.#ended) throw new TypeError("The stream has been ended.");
    const isFloat = this.#options.config.encoding === "pcm_f32le";
    if (!(samples instanceof Uint8Array || samples instanceof (isFloat ? Float32Array : Int16Array))) {
      throw new TypeError("Send bytes, an Int16Array for pcm_s16le, or a Float32Array for pcm_f32le.");
    }
    if (this.state === "closed") return;
    const bytes = new Uint8Array(samples.buffer, samples.byteOffset, samples.byteLength);
    for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
      const chunk = bytes.slice(start, start + CHUNK_BYTES); // a copy, since callers reuse buffers
      this.#replay.addAudio(chunk);
      this.#socket?.send(chunk);
    }
  }

  /** @param {import("./types").Update} update */
  update(update) {
    if (this.#ended) throw new TypeError("The stream has been ended.");
    this.#replay.addUpdate(update);
    this.#socket?.send(JSON.stringify({ update }));
  }

  end() {
    if (!this.#ended) this.#socket?.send('{"end": true}');
    this.#ended = true;
    return this.done;
  }

  close() {
    this.#closing.abort();
  }

  /** Opens one connection after another, until one ends with the summary. */
  async #run() {
    const { credential, retryS = 30 } = this.#options;
    const { signal } = this.#closing;
    let refusals = 0;
    while (!signal.aborted) {
      const outcome = await this.#attempt();
      if (signal.aborted) break;
      if (!(outcome instanceof EarscapeError)) return outcome;
      const renewable = outcome.code === "unauthorized" && typeof credential === "function";
      const refused = renewable || outcome.code === "handshake_refused";
      refusals = refused ? refusals + 1 : 0;
      if (refused ? refusals === MOST_REFUSALS : !mayPass(outcome)) throw outcome;
      // A server that says that we sent nothing is not failing.
      if (outcome.code === "idle_timeout") this.#failingSince = null;
      this.#failingSince ??= performance.now();
      if (performance.now() - this.#failingSince >= 1000 * retryS) throw outcome;
      this.#enter("resuming", outcome);
      const pauseMs = Math.min(FIRST_PAUSE_MS * 2 ** this.#failures++, LONGEST_PAUSE_MS);
      // At random, so that a stopped replica's clients do not all come back at once.
      await new Promise((resolve) => setTimeout(resolve, pauseMs * (0.5 + Math.random() / 2)));
    }
    return null;
  }

  /** @returns {Promise<Summary | EarscapeError | null>} */
  async #attempt() {
    const { credential, WebSocket: Socket = globalThis.WebSocket } = this.#options;
    let secret;
    try {
      secret = typeof credential === "function" ? await credential() : credential;
    } catch (error) {
      return unreachable(`The token cannot be fetched (${error}).`); // the network may be down
    }
    if (this.#closing.signal.aborted) return null;
    const outcome = await this.#converse(openSocket(Socket, this.#server, secret));
    return outcome === "never opened" ? whyRefused(this.#server, secret) : outcome;
  }

  /**
   * Follows one connection to its end.
   * @param {WebSocket} socket
   * @returns {Promise<Summary | EarscapeError | "never opened" | null>}
   */
  #converse(socket) {
    return new Promise((resolve, reject) => {
      let waitingSince = performance.now();
      /** @param {Summary | EarscapeError | "never opened" | null} outcome */
      const finish = (outcome) => {
        clearInterval(watchdog);
        this.#closing.signal.removeEventListener("abort", abandon);
        this.#socket = null;
        socket.onopen = socket.onmessage = socket.onclose = null;
        socket.onerror = () => {};
        socket.close();
        resolve(outcome);
      };
      const abandon = () => finish(null);
      this.#closing.signal.addEventListener("abort", abandon);

      // A dead link never closes.
      const watchdog = setInterval(() => {
        if (!this.#isOwedAnAnswer()) waitingSince = performance.now();
        const isLate = performance.now() - waitingSince >= 1000 * (this.#options.timeoutS ?? 10);
        if (isLate) finish(unreachable("The server has stopped answering."));
      }, 500);

      socket.onopen = () => {
        this.#socket = socket;
        for (const message of this.#replay.messages()) socket.send(message);
        if (this.#ended) socket.send('{"end": true}');
      };
      socket.onmessage = ({ data }) => {
        waitingSince = performance.now();
        try {
          const message = JSON.parse(data);
          if (message.error) finish(new EarscapeError(message.error.code, message.error.detail));
          else if (message.summary) finish(message.summary);
          else this.#receive(message);
        } catch (error) {
          reject(error); // a callback's own, which `done` should show
          abandon();
        }
      };
      socket.onclose = socket.onerror = () =>
        finish(this.#socket ? unreachable("The connection to the server was lost.") : "never opened");
    });
  }

  #isOwedAnAnswer() {
    const { changes_only, heartbeat_s = 10 } = this.#options.config;
    return !this.#socket || this.#ended || this.unansweredS > WINDOWS_S + (changes_only ? heartbeat_s : 0);
  }

  /** @param {Message} message */
  #receive(message) {
    const isNews = this.#replay.isNews(message);
    if (isNews) {
      this.#failingSince = null;
      this.#failures = 0;
    }
    this.#enter("live");
    if (isNews) this.#options.onMessage?.(message);
  }

  /**
   * @param {State} state
   * @param {EarscapeError} [cause]
   */
  #enter(state, cause) {
    if (state === this.state) return;
    this.state = state;
    this.#options.onState?.(state, cause);
  }
}
