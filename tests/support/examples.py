"""The examples in a page of the manual, and running them as a reader would.

A block marked `sh` or `python` is an example, and a block marked `text` right after it is what it
prints. An example that ends in `earscape serve` starts the server for the rest of its page.
"""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import NamedTuple

from earscape.server.rest.problems import STATUS_OF
from tests.support.needs import ROOT, program
from tests.support.server import running_server

EXAMPLE = re.compile(r"```(sh|python)\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)


class Example(NamedTuple):
    language: str
    code: str
    shown: str


def examples_in(page):
    return [Example(*found) for found in EXAMPLE.findall(page.read_text())]


def run_examples(page, server, folder):
    """Run a page's examples in order, in one folder, and yield each with what it printed."""
    (folder / "samples").symlink_to(ROOT / "samples")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    with ExitStack() as servers:
        for example in examples_in(page):
            code = example.code.replace(".venv/bin/", "")
            if re.search(r"^earscape serve.*\n\Z", code, re.MULTILINE):
                script = ["sh", "-ec", code.replace("earscape serve", 'exec earscape "$@"'), "sh"]
                own = running_server(command=script, cwd=folder, PATH=path)
                server = servers.enter_context(own)
                continue
            for name in re.findall(r"\b(grpcurl|curl) ", code):
                program(name)
            code = code.replace("127.0.0.1:8000", server.http.base_url.netloc.decode())
            code = code.replace("127.0.0.1:50051", server.address)
            command = ["sh", "-ec"] if example.language == "sh" else [sys.executable, "-c"]
            environment = os.environ | {"PATH": path, "EARSCAPE_SERVER": server.address}
            printed = subprocess.check_output(
                [*command, code], cwd=folder, env=environment, text=True
            )
            yield example, printed


def labels_in(text):
    """Return the labels, programs, verdicts and error codes in a text, as each first appears."""
    words = (word for word in re.findall(r"\w+", text) if word in _vocabulary())
    return list(dict.fromkeys(words))


@cache
def _vocabulary():
    words = {"True", "False", "true", "false", "unknown"} | {error.code for error in STATUS_OF}
    for manifest in ROOT.glob("models/*/*/manifest.json"):
        for label in json.loads(manifest.read_text())["labels"]:
            words |= {label["name"], label.get("program")}
    return words
