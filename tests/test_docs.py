"""The docs' own examples run as they are typed, against a real server."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from earscape import Settings
from earscape.server.rest.problems import STATUS_OF
from tests.support.needs import ROOT, program

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("models/*/*/*.md"))]
EXAMPLES = [
    pytest.param(language, code, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, (language, code) in enumerate(
        re.findall(r"```(sh|python)\n(.*?)```", page.read_text(), re.DOTALL)
    )
    if "make " not in code
]


@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_an_example_runs(server, tmp_path, language, code):
    for name in ("grpcurl", "curl"):
        if re.search(rf"\b{name} ", code):
            program(name)
    code = code.replace("127.0.0.1:8000", server.http.base_url.netloc.decode())
    code = code.replace("127.0.0.1:50051", server.address).replace(".venv/bin/", "")
    (tmp_path / "samples").symlink_to(ROOT / "samples")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    command = ["sh", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
    output = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    assert output
    assert '"detail"' not in output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall("^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_setting_and_error_is_documented():
    settings, errors = ((ROOT / "docs" / name).read_text() for name in ("deployment.md", "api.md"))
    assert all(f"`EARSCAPE_{name.upper()}`" in settings for name in Settings.model_fields)
    assert {error.code for error in STATUS_OF if f"`{error.code}`" not in errors} == {"cancelled"}
