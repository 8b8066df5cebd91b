import subprocess
import sys

import pytest

from tests.support.needs import ROOT, program


def test_the_proto_is_clean_under_buf():
    for check in (["lint"], ["format", "--diff", "--exit-code"]):
        done = subprocess.run(
            [program("buf"), *check], cwd=ROOT / "proto", capture_output=True, check=False
        )
        assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("include", "stem"),
    [
        ("proto", "earscape/v1/earscape"),
        (
            "earscape/server/open_inference=proto/inference",
            "earscape/server/open_inference/open_inference",
        ),
    ],
)
def test_the_generated_code_is_current(tmp_path, include, stem):
    outputs = [f"--{kind}_out={tmp_path}" for kind in ("python", "pyi")]
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{include}"]
    subprocess.run([*protoc, *outputs, f"{stem}.proto"], cwd=ROOT, check=True)
    for name in (f"{stem}_pb2.py", f"{stem}_pb2.pyi"):
        assert (tmp_path / name).read_text() == (ROOT / "service" / name).read_text(), "make proto"
