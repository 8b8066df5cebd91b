/** A live stream to an Earscape server. It connects at once, and resumes by itself. */
export class LiveStream {
  /** @param server Its address, with any sub-path, such as `https://example.org/earscape/`. */
  constructor(server: string | URL, options: Options);
  readonly state: State;
  /** The summary after `end`, or null after `close`. Rejects with an `EarscapeError` if the stream fails. */
  readonly done: Promise<Summary | null>;
  /** The seconds of audio that are kept for resuming. Send a file no faster than this falls. */
  readonly unansweredS: number;
  /** Sends samples in the config's encoding, connected or not. They are copied. */
  send(samples: Int16Array | Float32Array | Uint8Array): void;
  /** Changes the gain or the rate, from the next samples on. */
  update(update: Update): void;
  /** Says that there is no more audio, and returns `done`. */
  end(): Promise<Summary | null>;
  /** Drops the stream at once. */
  close(): void;
}

export class EarscapeError extends Error {
  constructor(code: string, message: string);
  /** One of the server's codes, `unreachable` or `handshake_refused`. */
  readonly code: string;
}

export interface Options {
  config: Config;
  /** A key, a token, or a function that fetches a token. That is called for each connection. */
  credential?: string | (() => string | Promise<string>);
  /** Gets each window, change and heartbeat once, however often the stream resumes. */
  onMessage?(message: Message): void;
  /** `cause` comes with `resuming`. */
  onState?(state: State, cause?: EarscapeError): void;
  /** How long to keep trying while no server answers. The default is 30. */
  retryS?: number;
  /** How long an answer may be overdue before the link counts as dead. The default is 10. */
  timeoutS?: number;
  /** For Node before 22: the `ws` package's class. */
  WebSocket?: new (url: string, protocols: string[]) => any;
}

/** A stream is `live` from a connection's first answer on. */
export type State = "connecting" | "live" | "resuming" | "closed";

export interface Update {
  sample_rate?: number;
  gain_db?: number;
  spl_offset_db?: number;
}

export interface Config extends Update {
  sample_rate: number;
  task?: "scene" | "chainsaw" | "egocentric";
  model?: string;
  encoding?: "pcm_s16le" | "pcm_f32le";
  channels?: number;
  channel?: number;
  start_time?: string;
  changes_only?: boolean;
  heartbeat_s?: number;
  offset_s?: number;
  last_label?: string;
  last_program?: string;
  // Scenes
  aggregation?: string;
  context_windows?: number;
  scores?: boolean;
  hold_s?: number;
  programs?: Record<string, string>;
  // Chainsaws
  threshold?: number;
  // Places
  step_s?: number;
  participant_mean?: number[];
}

/** Has one of these. */
export interface Message {
  window?: Window;
  change?: Change;
  heartbeat?: Heartbeat;
}

export interface Span {
  start_s: number;
  end_s: number;
  start_time?: string;
  end_time?: string;
  silent: boolean;
}

export type Window = SceneWindow | SawWindow | PlaceWindow;

export interface SceneWindow extends Span {
  label: string;
  confidence: number;
  program: string | null;
  unknown: boolean;
  level_dba: number;
  speech_probability: number;
  snr_db: number | null;
  scores?: Record<string, number>;
}

export interface SawWindow extends Span {
  probability: number;
  channel: number | null;
}

export interface PlaceWindow extends Span {
  label: string;
  confidence: number;
  scores: Record<string, number>;
  wearer_speaking: boolean | null;
  unknown: boolean;
}

export interface Change extends Span {
  label: string;
  previous_label: string | null;
  confidence: number;
  program: string | null;
  channel: number | null;
  unknown: boolean;
}

export interface Heartbeat {
  offset_s: number;
  label: string | null;
  program: string | null;
  silent: boolean;
  unknown: boolean;
}

/** Totals over the audio of the last connection. */
export interface Summary {
  duration_s: number;
  silent: boolean;
  clipped: boolean;
  start_time?: string;
  end_time?: string;
  model: { name: string; version: string };
  usage: { cpu_s: number; energy_wh: number; co2_g: number; energy_source: string };
  seconds_by_label: Record<string, number>;
  silent_s: number;
  unknown_s: number;
  change_rate: number;
  step_s: number;
  changes_per_hour: number;
  leq_dba?: number | null;
  seconds_by_level?: Record<string, number>;
  detected: boolean | null;
  probability: number | null;
  transitions: { from_label: string; to_label: string; count: number }[];
}
