"""Commands that need TensorFlow, run in this process, which has it loaded already."""

import re

from typer.testing import CliRunner

from earscape import Engine, Settings
from earscape.cli.app import app


def command(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def train(task, data, scratch, *flags):
    """Train a model, promote it if the command says that it needs that, and return an engine."""
    models = scratch / "models"
    done = command("train", task, data, "--models", models, "--runs", scratch / "runs", *flags)
    for reference in re.findall(r"earscape models promote (\S+)", done.stderr):
        command("models", "promote", reference, "--models", models)
    return Engine(Settings(models=models))
