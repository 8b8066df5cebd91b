"""The peer: Google's int8 YAMNet on LiteRT, behind a bare FastAPI route."""

import io

import numpy as np
import soundfile
import typer
import uvicorn
from ai_edge_litert.interpreter import Interpreter
from fastapi import FastAPI, Request

_WINDOW = 15600
_HOP = 7680


class Peer:
    """One interpreter on one thread."""

    def __init__(self, yamnet: str) -> None:
        self._interpreter = Interpreter(yamnet, num_threads=1)
        self._interpreter.allocate_tensors()
        self._source = self._interpreter.get_input_details()[0]["index"]
        self._scores = self._interpreter.get_output_details()[0]["index"]

    def scores(self, samples: np.ndarray) -> np.ndarray:
        """Return (windows, 521) for samples at 16 kHz."""
        samples = np.pad(samples, (0, -(len(samples) - _WINDOW) % _HOP))
        rows = []
        for start in range(0, len(samples) - _WINDOW + 1, _HOP):
            self._interpreter.set_tensor(self._source, samples[start : start + _WINDOW])
            self._interpreter.invoke()
            rows.append(self._interpreter.get_tensor(self._scores)[0])
        return np.array(rows)


def main(yamnet: str, port: int = 8001) -> None:
    """Serve with no checks, so that the peer is as cheap as it can be."""
    peer = Peer(yamnet)
    app = FastAPI(docs_url=None, redoc_url=None)

    @app.get("/readyz")
    async def ready() -> bool:
        return True

    @app.post("/v1/scene")
    async def classify(request: Request) -> dict[str, int]:
        samples, _ = soundfile.read(io.BytesIO(await request.body()), dtype="float32")
        return {"label": int(peer.scores(samples).sum(axis=0).argmax())}

    uvicorn.run(app, host="127.0.0.1", port=port, log_level="warning")


if __name__ == "__main__":
    typer.run(main)
