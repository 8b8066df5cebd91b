"""What is particular to the WebSocket; tests/streaming has the protocol."""

import json
import socket

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.server import running_server
from tests.support.streams import open_socket, over_websocket


@pytest.mark.parametrize(
    "origin", ["https://example.org", "http://127.0.0.1:1", "null", "http://["]
)
def test_other_sites_pages_are_refused(server, origin):
    with pytest.raises(InvalidStatus) as refusal:
        open_socket(server, origin=origin)
    assert refusal.value.response.status_code == 403
    assert json.loads(refusal.value.response.body)["code"] == "forbidden_origin"


def test_a_site_that_points_its_name_at_us_is_refused(server):
    address = ("127.0.0.1", server.http.base_url.port)
    with socket.create_connection(address) as ours, pytest.raises(InvalidStatus):
        connect("ws://example.org/v1/stream", sock=ours, origin="http://example.org")


def test_our_own_page_and_listed_sites_may_connect():
    with running_server(EARSCAPE_ALLOWED_ORIGINS="https://a.example, https://b.example") as server:
        for origin in (str(server.http.base_url), "https://b.example"):
            with open_socket(server, origin=origin) as websocket:
                assert websocket.response.status_code == 101


@pytest.mark.parametrize("text", ["hello", "[1]", "[" * 5000])
def test_text_that_is_no_config(server, text):
    ((kind, problem),) = over_websocket(server, [text])
    assert (kind, problem["code"]) == ("error", "protocol_error")
