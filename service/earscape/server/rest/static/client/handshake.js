// Opening a WebSocket to a server, and finding out why one did not open.

import { EarscapeError, unreachable } from "./errors.js";

const PROBE_MS = 5000;

/**
 * @param {new (url: string, protocols: string[]) => WebSocket} Socket
 * @param {URL} server
 * @param {string | undefined} credential
 */
export function openSocket(Socket, server, credential) {
  const url = new URL("v1/stream", server);
  url.protocol = url.protocol.replace("http", "ws");
  // A browser cannot set a WebSocket's headers, so the key goes in a subprotocol's name.
  const escaped = credential && encodeURIComponent(credential).replace(/\(/g, "%28").replace(/\)/g, "%29");
  return new Socket(url.href, escaped ? ["earscape", `earscape.key.${escaped}`] : ["earscape"]);
}

/**
 * Asks over HTTP why a handshake failed, since a WebSocket does not say.
 * @param {URL} server
 * @param {string | undefined} credential
 * @returns {Promise<EarscapeError>}
 */
export async function whyRefused(server, credential) {
  try {
    const response = await fetch(new URL("v1/models", server), {
      headers: credential ? { authorization: `Bearer ${credential}` } : {},
      // @ts-ignore: TypeScript before 4.9 does not know it.
      signal: AbortSignal.timeout(PROBE_MS),
    });
    if (response.status === 401) return new EarscapeError("unauthorized", (await response.json()).detail);
    await response.body?.cancel();
    if (!response.ok) return unreachable(`${server} answers with status ${response.status}.`);
  } catch {
    // To a page of another site, a server that does not allow its origin looks the same.
    const isForeign = globalThis.location && location.origin !== server.origin;
    const hint = isForeign ? `, or lacks ${location.origin} in EARSCAPE_ALLOWED_ORIGINS` : "";
    return unreachable(`${server} cannot be reached${hint}.`);
  }
  const origin = globalThis.location ? `add ${location.origin} to EARSCAPE_ALLOWED_ORIGINS, or to ` : "";
  return new EarscapeError(
    "handshake_refused",
    `The server answers, but refuses live streams. Whoever runs it may need to ${origin}let its proxy pass WebSockets.`,
  );
}
