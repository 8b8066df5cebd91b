"""The manual's examples run as they are typed, and print the labels that it shows."""

import re
import shlex

import pytest
import typer

from earscape import Settings
from earscape.cli.app import app
from earscape.server.rest.problems import STATUS_OF
from tests.support.examples import examples_in, labels_in, run_examples
from tests.support.needs import ROOT

README = ROOT / "README.md"
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [README, ROOT / "CHANGELOG.md", *MANUAL, *sorted(ROOT.glob("models/*/*/*.md"))]


def _name(page):
    return str(page.relative_to(ROOT))


def _links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        yield (page.parent / target).resolve() if target else page, anchor


@pytest.mark.parametrize("page", [page for page in PAGES if examples_in(page)], ids=_name)
def test_the_examples_print_what_the_page_shows(page, server, tmp_path):
    for example, printed in run_examples(page, server, tmp_path):
        if example.shown:
            assert printed, example.code
            assert labels_in(printed) == labels_in(example.shown), example.code
        else:
            assert '"detail"' not in printed, example.code  # curl exits with 0 on a refusal


def test_the_readme_states_the_answer_that_its_example_gets(server):
    text = README.read_text()
    sample, route = re.search(r"--data-binary @(\S+) http://127.0.0.1:8000(\S+)", text).groups()
    answer = server.http.post(route, content=(ROOT / sample).read_bytes()).json()
    stated = dict(re.findall(r'`"(\w+)": "(\w+)"`', text))
    assert stated.keys() == {"label", "program"}
    assert stated.items() <= answer.items()


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/guides/*.md")), ids=_name)
def test_a_guide_shows_answers(page):
    assert any(labels_in(example.shown) for example in examples_in(page))


@pytest.mark.parametrize("page", PAGES, ids=_name)
def test_commands_have_the_flags_that_they_are_given(page):
    """This covers the commands that need a reader's own data, and so cannot be run."""
    for block in re.findall(r"```shell\n(.*?)```", page.read_text(), re.DOTALL):
        for line in re.findall("^earscape (.*)", block.replace("\\\n", ""), re.MULTILINE):
            command, words = typer.main.get_command(app), shlex.split(line, comments=True)
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            flags = {flag for item in command.params for flag in item.opts + item.secondary_opts}
            assert {word for word in words if word.startswith("--")} <= flags, line


@pytest.mark.parametrize("page", PAGES, ids=_name)
def test_links_lead_somewhere(page):
    for path, anchor in _links(page):
        assert path.exists(), path
        if anchor:
            headings = re.findall("^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_links_to_every_page():
    assert not set(MANUAL) - {path for path, _ in _links(README)}


def test_every_setting_and_error_is_documented():
    settings, errors = ((ROOT / "docs" / name).read_text() for name in ("settings.md", "errors.md"))
    names = {f"EARSCAPE_{name.upper()}" for name in Settings.model_fields}
    assert set(re.findall(r"^\| `(EARSCAPE_\w+)`", settings, re.MULTILINE)) == names
    assert {error.code for error in STATUS_OF if f"`{error.code}`" not in errors} == {"cancelled"}
