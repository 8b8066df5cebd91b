import subprocess
import sys

from tests.support.needs import ROOT, program


def test_the_proto_is_clean_under_buf():
    for check in (["lint"], ["format", "--diff", "--exit-code"]):
        done = subprocess.run(
            [program("buf"), *check], cwd=ROOT / "proto", capture_output=True, check=False
        )
        assert done.returncode == 0, done.stdout


def test_the_generated_code_is_current(tmp_path):
    outputs = [f"--{kind}_out={tmp_path}" for kind in ("python", "pyi")]
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-Iproto"]
    subprocess.run([*protoc, *outputs, "earscape/v1/earscape.proto"], cwd=ROOT, check=True)
    for name in ("earscape/v1/earscape_pb2.py", "earscape/v1/earscape_pb2.pyi"):
        assert (tmp_path / name).read_text() == (ROOT / "service" / name).read_text(), "make proto"
