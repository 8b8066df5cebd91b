"""Time and memory on recordings of hours, through the command line and over HTTP."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.harness import EARSCAPE, peak_mb, run_measured, serving, write_journey


def main() -> None:
    """Print a line for each case. Start-up is included in the command line's times."""
    with tempfile.TemporaryDirectory() as scratch:
        audio, features = Path(scratch, "long.wav"), Path(scratch, "long.npy")
        for task, rate, hours in (
            ("timeline", 16000, 1),
            ("timeline", 16000, 10),
            ("chainsaw", 12000, 12),
            ("egocentric", 16000, 12),
        ):
            write_journey(audio, rate, hours * 3600)
            _report(f"earscape {task}", hours, *run_measured(task, audio, "--format", "json"))
        _report("earscape features", 12, *run_measured("features", audio, "--output", features))
        _report("earscape egocentric, NPY", 12, *run_measured("egocentric", features))
        for hours in (0.5, 2):
            write_journey(audio, 16000, hours * 3600)
            _over_http(audio, hours)


def _over_http(audio: Path, hours: float) -> None:
    with serving([*EARSCAPE, "serve"]) as server, audio.open("rb") as body:
        started, waits = time.perf_counter(), []
        with ThreadPoolExecutor() as pool:
            upload = pool.submit(server.http.post, "/v1/timeline", content=body)
            while not upload.done():
                waits.append(server.http.get("/healthz").raise_for_status().elapsed.total_seconds())
                time.sleep(0.05)
        upload.result().raise_for_status()
        seconds = time.perf_counter() - started
        _report("POST /v1/timeline", hours, seconds, peak_mb(server.process.pid))
        print(f"  /healthz answered {len(waits)} times, in {max(waits) * 1000:.0f} ms at worst")


def _report(name: str, hours: float, seconds: float, megabytes: float) -> None:
    speed = hours * 3600 / seconds
    print(f"{name}, {hours} h: {seconds:.1f} s, {speed:.0f} times real time, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
