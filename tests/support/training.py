"""Commands that need TensorFlow, run in this process, which has it loaded already."""

from typer.testing import CliRunner

from earscape import Engine, Settings
from earscape.cli.app import app


def command(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def train(task, data, scratch, *flags):
    command("train", task, data, "--models", scratch / "models", "--runs", scratch / "runs", *flags)
    return Engine(Settings(models=scratch / "models"))
