// Calls to the server, with the API key if it wants one.

import { EarscapeError } from "./client/stream.js";
import { apiKey, askForKey } from "./key.js";
import { watchServer } from "./watchdog.js";

export const UNREACHABLE = "The server cannot be reached. Is Earscape still running?";

export function address(path, options = {}) {
  const url = new URL(path, document.baseURI);
  url.search = new URLSearchParams(Object.entries(options).filter(([, value]) => value != null));
  return url;
}

/** Resolves to the answer as a Blob. It asks for a key, and tries again, for as long as it takes. */
export async function call(url, { body, signal, onProgress } = {}) {
  for (;;) {
    const watchdog = watchServer();
    const progress = (share) => {
      watchdog.heard(); // an upload that fills the link would hold a health check up
      onProgress?.(share);
    };
    const { status, response } = await send(url, body, signal, progress).finally(watchdog.stop);
    if (status === 200) return response;
    if (status !== 401) throw await refusal(status, response);
    await askForKey();
  }
}

export const callForJson = async (url, options) => JSON.parse(await (await call(url, options)).text());

// Unlike fetch, XMLHttpRequest tells how far an upload has come.
function send(url, body, signal, onProgress) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    const abort = () => request.abort();
    request.open(body ? "POST" : "GET", url);
    request.responseType = "blob";
    if (apiKey()) request.setRequestHeader("Authorization", `Bearer ${apiKey()}`);
    // A recorder's file name often holds its time.
    if (body?.name) request.setRequestHeader("Content-Disposition", `attachment; filename*=UTF-8''${escaped(body.name)}`);
    if (body) request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onload = () => resolve(request);
    request.onerror = () => reject(new EarscapeError("unreachable", UNREACHABLE));
    request.onabort = () => reject(signal?.reason ?? new EarscapeError("unreachable", UNREACHABLE));
    request.onloadend = () => signal?.removeEventListener("abort", abort);
    signal?.addEventListener("abort", abort);
    request.send(body);
  });
}

const escaped = (name) => encodeURIComponent(name).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);

async function refusal(status, response) {
  try {
    const { code, detail } = JSON.parse(await response.text());
    if (code && detail) return new EarscapeError(code, detail);
  } catch {
    // It is a proxy's page.
  }
  if (status === 413) return new EarscapeError("limit_exceeded", "The file is too large for a proxy in front of the server.");
  return new EarscapeError("unreachable", `A proxy answered in place of the server, with status ${status}.`);
}

/** The command that makes the same request. The key stays out of it, since commands get shared. */
export function curlCommand(url, fileName) {
  const quoted = (text) => `'${String(text).replaceAll("'", "'\\''")}'`;
  const key = apiKey() ? ' -H "Authorization: Bearer $EARSCAPE_API_KEY"' : "";
  const field = `file=@"./${fileName.replace(/["\\]/g, "\\$&")}"`;
  return `curl -g${key} -F ${quoted(field)} ${quoted(url)}`;
}
