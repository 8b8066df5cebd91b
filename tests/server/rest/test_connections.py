"""A client that stops sending, stops reading or leaves holds nothing for long."""

import json
import socket
import time
from contextlib import suppress

import psutil
import pytest

from tests.support.models import loudness_model
from tests.support.server import eventually, running_server
from tests.support.sounds import saved, silence
from tests.support.streams import CONFIG, open_socket

LONG_ANSWER = saved(silence(900), form="FLAC")  # 90,000 windows, or 12 MB of JSON
KEY = b"X-API-Key: k\r\n"


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    loudness_model(models, frames=1)
    settings = {"EARSCAPE_IDLE_TIMEOUT_S": "2", "EARSCAPE_API_KEYS": "k"}
    with running_server("--models", models, **settings) as server:
        server.http.headers["x-api-key"] = "k"
        yield server


def is_open(server, connection):
    """Return whether the server still has its end of a connection."""
    ends = psutil.Process(server.process.pid).net_connections()
    return any(end.raddr == connection.getsockname() for end in ends)


def ask_for_a_long_answer(server):
    connection = server.connect()
    head = b"POST /v1/timeline?model=loudness HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n"
    connection.sendall(head % len(LONG_ANSWER) + KEY + b"\r\n" + LONG_ANSWER)
    assert connection.recv(12) == b"HTTP/1.1 200"
    return connection


@pytest.mark.parametrize(
    ("request_head", "more"),
    [
        (b"POST /v1/scene HTTP/1.1\r\nContent-Length: 9999\r\n\r\n", b"x"),
        (b"POST /v1/scene HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n", b"1\r\nx\r\n"),
        (b"GET /healthz HTTP/1.1\r\n\r\n", b"\r\n"),
        (b"GET /healthz HTTP/1.1\r\n\r\nGET /healthz HTTP/1.1\r\nX: ", b"x"),
    ],
)
def test_bytes_after_a_response_do_not_keep_a_connection_open(strict, request_head, more):
    with strict.connect() as once, strict.connect() as dripping:
        for connection in (once, dripping):
            connection.sendall(request_head)
            assert connection.recv(9999).startswith(b"HTTP/1.1")
            connection.sendall(more)

        def both_dropped():
            with suppress(ConnectionError):
                dripping.sendall(more)
            return not is_open(strict, once) and not is_open(strict, dripping)

        eventually(both_dropped, 10)


def test_a_connection_in_use_outlives_the_timeout(strict):
    with strict.connect() as connection:
        for _ in range(4):
            connection.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
            answer = b""
            while not answer.endswith(b"}"):
                answer += connection.recv(9999) or pytest.fail("It was closed.")
            time.sleep(0.8)


def test_an_unread_answer_counts_in_the_queue_until_it_is_dropped(strict):
    with ask_for_a_long_answer(strict) as connection:
        assert strict.metric("earscape_queue_depth") == 1
        assert strict.metric("earscape_bytes_in_flight") > 10e6
        eventually(lambda: not is_open(strict, connection), 15)
    eventually(lambda: strict.metric("earscape_bytes_in_flight") == 0)
    assert strict.metric("earscape_queue_depth") == 0
    assert '"error"' not in strict.log.read_text()


def test_a_slow_reader_gets_all_of_its_answer(strict):
    with ask_for_a_long_answer(strict) as connection, connection.makefile("rb") as file:
        headers = b"".join(iter(file.readline, b"\r\n")).decode()
        left = int(headers.partition("content-length: ")[2].split()[0])
        pieces = []
        while left:
            pieces.append(file.read(min(left, 500_000)) or pytest.fail("It was cut off."))
            left -= len(pieces[-1])
            time.sleep(0.15)
    assert json.loads(b"".join(pieces))["duration_s"] == 900


def test_a_websocket_that_never_reads_is_dropped(strict):
    with open_socket(strict, additional_headers={"x-api-key": "k"}, close_timeout=0) as websocket:
        websocket.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
        websocket.send(json.dumps(CONFIG | {"model": "loudness", "sample_rate": 4000}))
        for _ in range(2):
            websocket.send(bytes(4_000_000))
        eventually(lambda: not is_open(strict, websocket.socket), 60)
    eventually(lambda: strict.metric("earscape_open_streams") == 0)
