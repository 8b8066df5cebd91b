import json
import subprocess

import yaml

from tests.support.needs import ROOT, program


def test_buf_generates_the_messages_for_kotlin(tmp_path):
    """The other plugins are programs of their own, which CI does not install."""
    template = yaml.safe_load((ROOT / "proto/buf.gen.yaml").read_text())
    template["plugins"] = [
        plugin | {"protoc_path": program("protoc")}
        for plugin in template["plugins"]
        if "protoc_builtin" in plugin
    ]
    command = [program("buf"), "generate", "--template", json.dumps(template), "--output", tmp_path]
    subprocess.run(command, cwd=ROOT / "proto", check=True)
    package = tmp_path / "gen/kotlin/earscape/v1"
    assert "fun listenConfig(" in (package / "ListenConfigKt.kt").read_text()
    assert "GeneratedMessageLite" in (package / "ListenConfig.java").read_text()
