import re

import pytest
from websockets.sync.client import connect

from tests.support.server import running_server
from tests.support.sounds import sample, saved


@pytest.fixture(scope="module")
def nested():
    with running_server("--root-path", "/audio/v1/") as server:
        yield server


@pytest.mark.parametrize("kept", ["", "/audio/v1"], ids=["stripped", "kept"])
def test_everything_works_whether_or_not_the_proxy_strips_the_sub_path(nested, kept):
    def get(public_path):
        assert public_path.startswith("/audio/v1/")
        response = nested.http.get(kept + public_path.removeprefix("/audio/v1"))
        assert response.status_code == 200, public_path
        return response

    docs = get("/audio/v1/docs").text
    for link in re.findall(r'(?:src|href)="([^"]+)"', docs):
        get(link)
    document = get(re.search(r"url: '([^']+)'", docs)[1]).json()
    assert document["servers"] == [{"url": "/audio/v1"}]
    for link in re.findall(r'(?:src|href)="([^"#][^"]*)"', get("/audio/v1/").text):
        get(f"/audio/v1/{link}")
    for route in ("readyz", "metrics", "v1/models", "v2/models/scene"):
        get(f"/audio/v1/{route}")
    assert nested.http.post(f"{kept}/v1/scene", content=saved(sample("wind"))).is_success
    assert "error" in nested.http.get(f"{kept}/v2/models/nothing").json()
    with connect(f"ws://{nested.http.base_url.netloc.decode()}{kept}/v1/stream", proxy=None):
        pass
