import io
import subprocess
import sys

import pytest

from earscape.io import console
from earscape.io.console import Progress, say, table_text


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def clock(monkeypatch):
    class Clock:
        now_s = 0

        def monotonic(self):
            return self.now_s

    monkeypatch.setattr(console, "time", Clock())
    return console.time


def test_a_table_lines_up_wide_characters_and_keeps_text_as_text():
    rows = [
        {"file": "森林.wav", "a\x1b[2J": 0.126, "silent": False, "none": None},
        {"file": "[red]x\x07", "a\x1b[2J": True, "silent": False, "none": None},
    ]
    assert table_text(rows).splitlines() == [
        r"file        a\x1b[2J",
        r"森林.wav    0.13",
        r"[red]x\x07  yes",
    ]
    assert table_text([{"file": "a " * 500 + "z"}]) == "file\n" + "a " * 500 + "z\n"


def test_a_message_has_no_raw_escape(capsys):
    say("[b]9\u202fAM\x1b]0;title\x07\r\nnext")
    assert capsys.readouterr().err == "[b]9\u202fAM\\x1b]0;title\\x07\\r\nnext\n"


def test_a_log_gets_a_line_every_ten_seconds(clock, capsys):
    with Progress("Reading", 25) as progress:
        for clock.now_s in range(1, 26):
            progress.advance(note="well")
    assert capsys.readouterr().err.splitlines() == [
        "Reading: 40%, well, 0:00:15 left",
        "Reading: 80%, well, 0:00:05 left",
    ]


def test_a_terminal_gets_a_bar_that_makes_room_for_messages(clock, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", Terminal())
    with Progress("[red]Reading", 4) as progress:
        clock.now_s = 2
        progress.advance(note="[/]")
        say("A message")
        progress.advance()
    before, after = sys.stderr.getvalue().split("A message\n")
    assert "[red]Reading" in before
    assert "25%, [/], 0:00:06 left" in before
    assert before.endswith("\x1b[2K")
    assert "50%" in after


def test_a_short_job_does_not_import_rich():
    code = (
        "import sys; from earscape.io.console import *; list(tracked('a', 'bc')); say('d');"
        "table_text([{'e': 1}]); sys.exit('rich' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
