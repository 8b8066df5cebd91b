// What a stream fails with, and which failures pass.

const PASSING = new Set(["unreachable", "overloaded", "shutting_down", "idle_timeout", "internal_error"]);

/** A refusal or a failure. `code` is stable, and `message` names the cause. */
export class EarscapeError extends Error {
  name = "EarscapeError";

  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @param {EarscapeError} error */
export const mayPass = (error) => PASSING.has(error.code);

/** @param {string} message */
export const unreachable = (message) => new EarscapeError("unreachable", message);
