"""The Kustomize base, built by the real `kustomize`, against the service's own defaults."""

import subprocess
import tomllib

import pytest
import yaml

from earscape import Settings
from earscape.server.sizing import process_count
from tests.support.needs import ROOT, program
from tests.support.server import running_server


@pytest.fixture(scope="module")
def built():
    text = subprocess.check_output([program("kustomize"), "build", ROOT / "docker/kubernetes"])
    return {item["kind"]: item for item in yaml.safe_load_all(text)}


@pytest.fixture(scope="module")
def pod(built):
    return built["Deployment"]["spec"]["template"]


def gibibytes(quantity):
    return int(quantity.removesuffix("Gi")) << 30


def test_the_parts_refer_to_each_other(built, pod):
    labels = pod["metadata"]["labels"]
    assert built["Service"]["spec"]["selector"] == labels
    for kind in ("Deployment", "PodDisruptionBudget"):
        assert built[kind]["spec"]["selector"] == {"matchLabels": labels}
    target = built["HorizontalPodAutoscaler"]["spec"]["scaleTargetRef"]
    assert target["name"] == built["Deployment"]["metadata"]["name"]
    volumes = {volume["name"]: volume for volume in pod["spec"]["volumes"]}
    claim = volumes["models"]["persistentVolumeClaim"]["claimName"]
    assert claim == built["PersistentVolumeClaim"]["metadata"]["name"]
    assert {mount["name"] for mount in pod["spec"]["containers"][0]["volumeMounts"]} == set(volumes)


def test_the_image_is_this_release(pod):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert pod["spec"]["containers"][0]["image"] == f"earscape:{version}"


def test_the_limits_fit_the_defaults(pod):
    settings = Settings()
    (container,) = pod["spec"]["containers"]
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    assert (ports["http"], ports["grpc"]) == (settings.port, settings.grpc_port)
    cores = int(container["resources"]["limits"]["cpu"])
    memory_bytes = gibibytes(container["resources"]["limits"]["memory"])
    assert process_count(settings, 64, memory_bytes) == cores
    (disk,) = [volume["emptyDir"] for volume in pod["spec"]["volumes"] if "emptyDir" in volume]
    assert gibibytes(disk["sizeLimit"]) > settings.max_disk_bytes_in_flight
    assert pod["spec"]["terminationGracePeriodSeconds"] > settings.drain_timeout_s + 10


def test_the_service_runs_with_its_variables(built, pod, tmp_path):
    (container,) = pod["spec"]["containers"]
    variables = {item["name"]: item["value"] for item in container["env"]}
    scraping = pod["metadata"]["annotations"]
    assert scraping["prometheus.io/port"] == variables["EARSCAPE_METRICS_PORT"]
    assert "metrics" not in [port["targetPort"] for port in built["Service"]["spec"]["ports"]]
    for mount in container["volumeMounts"]:
        (tmp_path / mount["mountPath"][1:]).mkdir()
    (tmp_path / "keys/api-keys").write_text("app: secret\n")
    variables = {name: f"{tmp_path}{x}" if x[0] == "/" else x for name, x in variables.items()}
    with running_server(**variables | {"EARSCAPE_METRICS_PORT": "0"}) as server:
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            assert server.http.get(container[probe]["httpGet"]["path"]).status_code == 200
        assert server.metrics_url.endswith(scraping["prometheus.io/path"])
        assert server.metric("earscape_processes") == 1
        assert "no setting" not in server.log.read_text()
