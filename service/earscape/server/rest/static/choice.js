// The task and the model that the user has chosen.

import { address, callForJson } from "./api.js";
import { byId } from "./dom.js";

let models = [];
const picked = new Map(); // the model that the user last picked for each kind

export const chosenTask = () => document.querySelector("#tasks :checked").value;

const modelKind = () => chosenTask().replace("timeline", "scene");
const referenceOf = ({ name, version }) => `${name}:${version}`;

/** Resolves to the choice, with the server's models as they are now. It also settles the key. */
export async function currentChoice(signal) {
  ({ models } = await callForJson(address("v1/models"), { signal }));
  signal.throwIfAborted();
  const model = listModels();
  return { task: chosenTask(), kind: modelKind(), model: model && referenceOf(model), labels: model?.labels ?? [] };
}

function listModels() {
  const fitting = models.filter((model) => model.task === modelKind());
  const chosen =
    fitting.find((model) => referenceOf(model) === picked.get(modelKind())) ??
    fitting.find((model) => model.default && model.name === modelKind()) ??
    fitting[0];
  byId("model").replaceChildren(...fitting.map((model) => new Option(referenceOf(model), referenceOf(model), false, model === chosen)));
  return chosen;
}

export function onChoice(listener) {
  byId("tasks").addEventListener("change", () => {
    listModels();
    listener();
  });
  byId("model").addEventListener("change", () => {
    picked.set(modelKind(), byId("model").value);
    listener();
  });
}
