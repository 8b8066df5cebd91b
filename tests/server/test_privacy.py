"""Nothing leaves, nothing stays, and nothing that was heard is logged."""

import json
import os
import re
import subprocess
import sys

from tests.support.needs import ROOT, network_namespaces, program

SESSION = """
import sys
from pathlib import Path
from tests.support.server import COMMAND, eventually, running_server
from tests.support.sounds import encoded, sample, saved
from tests.support.streams import CONFIG, over_grpc, over_websocket, pcm

strace, trace, home, log = sys.argv[1:]
watched = [strace, "-D", "-f", "--seccomp-bpf", "-o", trace, "-e", "trace=connect,sendto,sendmmsg"]
settings = {
    "HOME": home, "TMPDIR": home, "XDG_CACHE_HOME": home, "EARSCAPE_COUNTRY": "fra",
    # Each of these would switch on one of CodeCarbon's outputs. Nothing listens on that port.
    "CODECARBON_EMISSIONS_ENDPOINT": "http://127.0.0.1:9", "CODECARBON_SAVE_TO_FILE": "true",
    "CODECARBON_OUTPUT_METHODS": "csv,prometheus", "CODECARBON_LIVE_OUTPUT_FILE": "live.csv",
}
anywhere = ("--host", "0.0.0.0", "--no-auth")
with running_server(*anywhere, command=watched + COMMAND, cwd=home, **settings) as server:
    server.address = server.address.replace("0.0.0.0", "127.0.0.1")
    server.http.base_url = server.http.base_url.copy_with(host="127.0.0.1")
    for task in ("scene", "timeline", "chainsaw", "egocentric"):
        server.result(task, saved(sample("wind", 120)))
        diary = ("diary.m4a", encoded(sample("wind"), "ipod", "aac"))
        server.http.post(f"/v1/{task}", files={"file": diary})
        server.post(task, b"my secret diary")
    for talk in (over_grpc, over_websocket):
        assert talk(server, [CONFIG, pcm(sample("wind"))])[-1][0] == "summary"
    eventually(lambda: server.metric("earscape_process_energy_joules_total") > 5, 60)
    server.process.terminate()
    assert server.process.wait(30) == 0
    Path(log).write_text(server.log.read_text())
"""


def test_with_only_loopback(tmp_path):
    trace, home, log = (tmp_path / name for name in ("trace", "home", "log"))
    home.mkdir()
    inside = [
        "sh",
        "-c",
        '"$0" link set lo up && exec "$@"',
        program("ip"),
        sys.executable,
        "-c",
        SESSION,
    ]
    arguments = [program("strace"), trace, home, log]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    subprocess.run([*network_namespaces(), *inside, *arguments], env=environment, check=True)

    calls = trace.read_text()
    assert "SIGTERM" in calls  # the trace did follow the server
    # A name look-up would show too: as a packet to port 53, or as a connection to nscd.
    assert re.findall(r".*(?:connect\(|sa_family=AF_INET).*", calls) == []
    assert list(home.iterdir()) == []
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    assert sum(line["message"] in {"request", "stream"} for line in lines) == 14
    assert not re.search("wind|diary|transit|RIFF", log.read_text())
