"""The training commands, run in this process, which has TensorFlow loaded already."""

from typer.testing import CliRunner

from earscape import Engine, Settings
from earscape.cli.main import app


def train(task, data, scratch, *flags):
    arguments = ["train", task, data, "--models", scratch / "models", "--runs", scratch / "runs"]
    CliRunner().invoke(app, list(map(str, [*arguments, *flags])), catch_exceptions=False)
    return Engine(Settings(models=scratch / "models"))
