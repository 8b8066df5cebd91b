// Calls to the server. Clips are fetched too, since an <audio> element cannot send a key.

import { $, ask } from "./dom.js";

const STORED_KEY = "earscape-key";
let asking = null;

export async function request(path, method = "GET", body = undefined) {
  const key = sessionStorage.getItem(STORED_KEY);
  const headers = { "content-type": "application/json" };
  if (key) headers.authorization = `Bearer ${key}`;
  const response = await fetch(`api/${path}`, { method, headers, body: JSON.stringify(body) }).catch(
    () => Promise.reject(new Error("The server cannot be reached.")),
  );
  if (response.status === 401) {
    if (key === sessionStorage.getItem(STORED_KEY)) await (asking ??= askForKey(key));
    return request(path, method, body);
  }
  if (!response.ok) {
    const { detail } = await response.json().catch(() => ({}));
    throw new Error(detail?.[0]?.msg ?? detail ?? `The server answered ${response.status}.`);
  }
  return response;
}

export async function get(path, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return (await request(`${path}?${query}`)).json();
}

async function askForKey(refused) {
  $("#key-dialog label").firstChild.textContent = refused ? "That key is wrong. API key" : "API key";
  const key = await ask($("#key-dialog"));
  asking = null;
  if (!key) throw new Error("This store needs an API key. Reload the page to give one.");
  sessionStorage.setItem(STORED_KEY, key.replace(/[^!-~]/g, "?"));
}
