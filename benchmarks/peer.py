"""The peer: Google's int8 YAMNet on LiteRT, behind a bare FastAPI route."""

import io

import numpy as np
import soundfile
import typer
import uvicorn
from ai_edge_litert.interpreter import Interpreter
from fastapi import FastAPI, Request

_WINDOW, _HOP = 15600, 7680


def main(yamnet: str, port: int = 8001) -> None:
    """Serve on one thread, with no checks, so that the peer is as cheap as it can be."""
    interpreter = Interpreter(yamnet, num_threads=1)
    interpreter.allocate_tensors()
    source = interpreter.get_input_details()[0]["index"]
    scores = interpreter.get_output_details()[0]["index"]
    app = FastAPI(docs_url=None, redoc_url=None)

    @app.get("/readyz")
    async def ready() -> bool:
        return True

    @app.post("/v1/scene")
    async def classify(request: Request) -> dict[str, int]:
        samples, _ = soundfile.read(io.BytesIO(await request.body()), dtype="float32")
        samples = np.pad(samples, (0, -(len(samples) - _WINDOW) % _HOP))
        total = np.zeros(521)
        for start in range(0, len(samples) - _WINDOW + 1, _HOP):
            interpreter.set_tensor(source, samples[start : start + _WINDOW])
            interpreter.invoke()
            total += interpreter.get_tensor(scores)[0]
        return {"label": int(total.argmax())}

    uvicorn.run(app, host="127.0.0.1", port=port, log_level="warning")


if __name__ == "__main__":
    typer.run(main)
