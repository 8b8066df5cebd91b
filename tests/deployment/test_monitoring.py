"""The compose file's monitoring, with a real Prometheus in place of the containers."""

import json
import math
import subprocess
import sys

import httpx
import yaml

from tests.support.models import copy_bundled
from tests.support.needs import ROOT, program
from tests.support.server import FAILING_ON_GAIN_1, eventually, free_port, running, running_server


def test_the_compose_file_is_valid_and_publishes_on_loopback_only():
    command = [program("docker-compose"), "config", "--format", "json"]
    services = json.loads(subprocess.check_output(command, cwd=ROOT))["services"]
    assert {port["host_ip"] for s in services.values() for port in s.get("ports", [])} == {
        "127.0.0.1"
    }
    # Neither shows without a key what /metrics keeps behind one.
    assert "ports" not in services["prometheus"]
    assert "GF_AUTH_ANONYMOUS_ENABLED" not in services["grafana"]["environment"]
    metrics_port = services["earscape"]["environment"]["EARSCAPE_METRICS_PORT"]
    assert int(metrics_port) not in [port["target"] for port in services["earscape"]["ports"]]
    assert f"earscape:{metrics_port}" in (ROOT / "docker/prometheus/prometheus.yml").read_text()
    mounts = [mount for service in services.values() for mount in service["volumes"]]
    assert all((ROOT / mount["source"]).exists() for mount in mounts if mount["type"] == "bind")


def test_every_panel_has_data_under_the_demo_traffic(tmp_path):
    keys = tmp_path / "api_key"
    port = free_port()
    make_key = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["key"][
        "command"
    ][0]
    make_key = make_key.replace("/keys", str(tmp_path)).replace("python", sys.executable)
    subprocess.run(["sh", "-c", make_key], check=True)
    dashboards = [json.loads(p.read_text()) for p in (ROOT / "docker/grafana/dashboards").iterdir()]
    queries = [t["expr"] for d in dashboards for panel in d["panels"] for t in panel["targets"]]
    assert len(queries) > 15

    copy_bundled(tmp_path / "models", "scene", 2)
    settings = {"EARSCAPE_API_KEYS_FILE": str(keys), "EARSCAPE_SHADOW": "scene:2=0.5"}
    with running_server(
        "--metrics-port", 0, "--models", tmp_path / "models", command=FAILING_ON_GAIN_1, **settings
    ) as server:
        address = server.http.base_url.netloc.decode()
        config = (ROOT / "docker/prometheus/prometheus.yml").read_text()
        for old, new in (
            ("earscape:9100", httpx.URL(server.metrics_url).netloc.decode()),
            ("alerts.yml", ROOT / "docker/prometheus/alerts.yml"),
            ("scrape_interval: 5s", "scrape_interval: 1s"),
        ):
            config = config.replace(old, str(new))
        (tmp_path / "prometheus.yml").write_text(config)
        subprocess.run(
            [program("promtool"), "check", "config", tmp_path / "prometheus.yml"], check=True
        )
        flags = [
            f"--config.file={tmp_path}/prometheus.yml",
            f"--storage.tsdb.path={tmp_path}/data",
            f"--web.listen-address=127.0.0.1:{port}",
        ]
        demo = [ROOT / "docker/demo_traffic.py", address, server.address, keys, ROOT / "samples"]
        with (
            running(program("prometheus"), *flags),
            running(sys.executable, *demo, "--pause-s", 0.1),
            httpx.Client(base_url=f"http://127.0.0.1:{port}/api/v1", trust_env=False) as prometheus,
        ):

            def values(query, model=".*"):
                query = query.replace("$__rate_interval", "20s").replace("$model", model)
                response = prometheus.get("/query", params={"query": query})
                assert response.status_code in {200, 503}, response.text
                rows = response.json()["data"]["result"] if response.is_success else []
                return [value for row in rows if math.isfinite(value := float(row["value"][1]))]

            for query in queries:
                # Nothing waits, and no sound is unknown.
                has_data = bool if "queue_depth" in query or "unknown" in query else any
                eventually(lambda q=query, has_data=has_data: has_data(values(q)), 60, query)
            assert not any(values(query, "other:1") for query in queries if "$model" in query)
            alerts = yaml.safe_load((ROOT / "docker/prometheus/alerts.yml").read_text())
            assert [
                rule["alert"] for rule in alerts["groups"][0]["rules"] if values(rule["expr"])
            ] == []

            # One failure, the first since the start, is enough.
            (failing,) = [
                x for x in alerts["groups"][0]["rules"] if x["alert"] == "EarscapeFailing"
            ]
            key = {"x-api-key": keys.read_text().strip()}
            assert server.http.post(
                "/v1/scene?gain_db=1", content=b"x", headers=key
            ).is_server_error
            eventually(lambda: values(failing["expr"]))
