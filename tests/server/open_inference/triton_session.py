"""A user of NVIDIA's client, who prints what it got. It runs in that client's own Python."""

import json
import sys
from copy import deepcopy
from importlib import import_module
from pathlib import Path

import numpy as np
from tritonclient.utils import InferenceServerException

protocol, address, key, clip, *tasks = sys.argv[1:]
triton = import_module(f"tritonclient.{protocol}")
client = triton.InferenceServerClient(address)
keyed = {"headers": {"authorization": f"Bearer {key}"}}
as_json = {"as_json": True} if protocol == "grpc" else {}

audio = triton.InferInput("audio", [1], "BYTES")
audio.set_data_from_numpy(np.array([Path(clip).read_bytes()], object))
samples = np.frombuffer(Path(clip).read_bytes()[44:], "<i2").astype("f4") / 32768
waveform = triton.InferInput("waveform", [1, len(samples)], "FP32")
waveform.set_data_from_numpy(samples[None])


def infer(name, tensor, **keywords):
    # A copy, since the client adds to the headers that it is given.
    answer = client.infer(name, [tensor], **deepcopy(keyed) | keywords)
    outputs = {name: answer.as_numpy(name) for name in ("scores", "label", "result")}
    return {
        name: values.tolist() if name == "scores" else values[0].decode()
        for name, values in outputs.items()
        if values is not None
    }


def refusal(call):
    try:
        call()
    except InferenceServerException as error:
        return [error.status(), error.message()]
    return None


compressed = {"compression_algorithm": "gzip"}
if protocol == "http":
    compressed = {f"{way}_compression_algorithm": "gzip" for way in ("request", "response")}
seen = {
    "probes": [client.is_server_live(), client.is_server_ready()],
    "ready": [client.is_model_ready(name, **keyed) for name in ("scene", "nothing")],
    "server": client.get_server_metadata(**keyed, **as_json),
    "metadata": {task: client.get_model_metadata(task, **keyed, **as_json) for task in tasks},
    "audio": {task: infer(task, audio) for task in tasks},
    "waveform": {task: infer(task, waveform, parameters={"sample_rate": 16000}) for task in tasks},
    "label alone": infer("scene", audio, outputs=[triton.InferRequestedOutput("label")]),
    "compressed": infer("timeline", audio, **compressed),
    "no key": refusal(lambda: infer("scene", audio, headers={})),
    "no rate": refusal(lambda: infer("scene", waveform)),
    "no version": refusal(lambda: infer("scene", audio, model_version="99")),
}
json.dump(seen, sys.stdout)
