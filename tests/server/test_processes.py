import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import grpc
import psutil
import pytest

from earscape import Settings
from earscape.server.sizing import process_count, usable_memory
from earscape.v1 import earscape_pb2 as pb
from tests.support.server import assert_one_line_error, earscape, eventually, running_server
from tests.support.sounds import sample, saved
from tests.support.streams import CONFIG, open_socket, over_websocket, pcm

CLIP = saved(sample("wind"))
GIB = 1 << 30


@pytest.fixture(scope="module")
def two():
    with running_server("--processes", 2, EARSCAPE_MAX_STREAMS="6") as server:
        server.http.headers["connection"] = "close"  # so that calls go to either process
        yield server


def children(server):
    return psutil.Process(server.process.pid).children()


def energy_of_calls(server):
    """Make calls of each protocol on new connections, and return their joules."""

    def over_grpc():
        with grpc.insecure_channel(server.address, [("grpc.use_local_subchannel_pool", 1)]) as link:
            method = link.unary_unary("/earscape.v1.EarscapeService/ClassifyScene")
            answer = method(pb.ClassifySceneRequest(audio=CLIP).SerializeToString(), 60)
            return pb.ClassifySceneResponse.FromString(answer).usage.energy_wh

    ways = [
        over_grpc,
        lambda: server.result("scene", CLIP)["usage"]["energy_wh"],
        lambda: over_websocket(server, [CONFIG, pcm(sample("wind"))])[-1][1]["usage"]["energy_wh"],
    ]
    with ThreadPoolExecutor(3) as pool:
        return 3600 * sum(pool.map(lambda way: way(), ways * 8))


def test_each_process_listens_on_both_ports(two):
    ports = {two.http.base_url.port, int(two.address.rpartition(":")[2])}
    listening = [
        {end.laddr.port for end in child.net_connections() if end.status == "LISTEN"}
        for child in children(two)
    ]
    assert listening == [ports, ports]
    assert two.log.read_text().count("Serving scene:") == 1


def test_energy_adds_up_even_when_a_process_is_killed_and_replaced(two):
    joules = two.metric("earscape_energy_joules_total") + energy_of_calls(two)
    assert [two.metric("earscape_energy_joules_total") for _ in range(4)] == pytest.approx(
        [joules] * 4
    )
    victim, survivor = children(two)
    victim.kill()
    eventually(lambda: not victim.is_running())
    joules += energy_of_calls(two)
    eventually(lambda: two.metric("earscape_processes") == 2, 60)
    assert survivor in children(two)
    joules += energy_of_calls(two)
    assert two.metric("earscape_energy_joules_total") == pytest.approx(joules)
    assert "ended with status -9" in two.log.read_text()
    eventually(lambda: two.metric("earscape_process_energy_joules_total", component="cpu"), 60)


def test_limits_hold_for_all_processes_together(two):
    with ExitStack() as stack:
        for _ in range(6):
            stack.enter_context(open_socket(two))
        eventually(lambda: two.metric("earscape_open_streams") == 6)
        for _ in range(4):
            assert over_websocket(two, [CONFIG])[-1][1]["code"] == "overloaded"
    eventually(lambda: two.metric("earscape_open_streams") == 0)


@pytest.mark.parametrize("flag", ["--port", "--grpc-port"])
def test_a_second_server_does_not_join_the_ports(two, flag):
    taken = two.http.base_url.port if flag == "--port" else two.address.rpartition(":")[2]
    done = earscape("serve", "--processes", 2, "--port", 0, "--grpc-port", 0, flag, taken)
    assert_one_line_error(done, "in use", flag)


def test_a_fault_at_the_start_is_one_line(tmp_path):
    (pem := tmp_path / "not.pem").write_text("text")
    flags = ("--port", 0, "--grpc-port", 0, "--tls-cert", pem, "--tls-key", pem)
    assert_one_line_error(earscape("serve", "--processes", 2, *flags), "PEM")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_the_supervisor(number):
    with running_server("--processes", 2) as server, open_socket(server) as websocket:
        processes = children(server)
        counters = Path(processes[0].environ()["PROMETHEUS_MULTIPROC_DIR"])
        os.kill(server.process.pid, number)
        assert "shutting_down" in websocket.recv(30)
        assert server.process.wait(30) == (0 if number == signal.SIGTERM else -number)
        eventually(lambda: not any(map(is_alive, processes)))
        assert not counters.exists()


def test_a_process_that_hangs_is_killed():
    impatient = (
        "from earscape.server import supervisor; supervisor._HUNG_POLLS = 30;"
        "from earscape.cli.main import main; main()"
    )
    with running_server("--processes", 2, command=[sys.executable, "-c", impatient]) as server:
        hung, _ = children(server)
        hung.suspend()
        eventually(lambda: "ended with status -9" in server.log.read_text())
        assert not hung.is_running()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("settings", "cores", "memory_bytes", "count"),
    [
        ({}, 16, 64 * GIB, 16),
        ({}, 16, 2 * GIB, 2),
        ({}, 16, GIB // 2, 1),
        ({"workers": 1}, 16, 64 * GIB, 1),
        ({"processes": 4}, 2, GIB, 4),
    ],
)
def test_the_default_follows_the_cores_and_the_memory(settings, cores, memory_bytes, count):
    assert process_count(Settings(**settings), cores, memory_bytes) == count


def test_the_memory_is_the_containers(tmp_path):
    (tmp_path / "memory.max").write_text("max\n")
    assert usable_memory(tmp_path) == psutil.virtual_memory().total
    (tmp_path / "memory.max").write_text("536870912\n")
    assert usable_memory(tmp_path) == GIB // 2
