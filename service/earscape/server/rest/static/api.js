// Calls to the server, with the API key if it wants one.

const STORED_KEY = "earscape-key";

export const apiKey = () => sessionStorage.getItem(STORED_KEY);

export const address = (path, options = {}) => {
  const url = new URL(path, document.baseURI);
  url.search = new URLSearchParams(Object.entries(options).filter(([, value]) => value));
  return url;
};

/** Resolves to the answer's JSON. It asks for a key, and tries again, for as long as it takes. */
export async function call(url, { body, signal, onProgress } = {}) {
  for (;;) {
    const { status, response } = await send(url, body, signal, onProgress);
    if (status === 200) return response;
    if (status !== 401) throw new Error(response?.detail ?? `The server answered with error ${status}.`);
    await askForKey();
  }
}

// Unlike fetch, XMLHttpRequest tells how far an upload has come.
function send(url, body, signal, onProgress) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open(body ? "POST" : "GET", url);
    request.responseType = "json";
    if (apiKey()) request.setRequestHeader("Authorization", `Bearer ${apiKey()}`);
    request.upload.onprogress = (event) => onProgress?.(event.loaded / event.total);
    request.onload = () => resolve(request);
    request.onerror = () =>
      reject(new Error("The server cannot be reached, or the file cannot be read. Is Earscape still running?"));
    request.onabort = () => reject(signal.reason);
    signal?.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}

function askForKey() {
  const [dialog, input, hint] = ["key-dialog", "key", "key-hint"].map((id) => document.getElementById(id));
  hint.textContent = apiKey() ? "That key was refused. Try another." : "It is kept until you close this tab.";
  input.value = dialog.returnValue = "";
  if (!dialog.open) dialog.showModal();
  return new Promise((resolve, reject) => {
    const closed = () => {
      if (!dialog.returnValue) return reject(new Error("This server needs an API key; ask whoever runs it."));
      // A header can carry nothing else, and no key has anything else.
      sessionStorage.setItem(STORED_KEY, input.value.trim().replace(/[^!-~]/g, "?") || "?");
      resolve();
    };
    dialog.addEventListener("close", closed, { once: true });
  });
}

/** The command that makes the same request. The key stays out of it, since commands get shared. */
export function curlCommand(url, fileName) {
  const quoted = (text) => `'${String(text).replaceAll("'", "'\\''")}'`;
  const key = apiKey() ? ' -H "Authorization: Bearer $EARSCAPE_API_KEY"' : "";
  return `curl -g -X POST${key} -T ${quoted(`./${fileName}`)} ${quoted(url)}`;
}
