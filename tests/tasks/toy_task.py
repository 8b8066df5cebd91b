"""The `earscape` command, with a fifth task that counts windows."""

from dataclasses import dataclass

from pydantic import Field

from earscape.cli.main import main
from earscape.models.manifest import SceneManifest
from earscape.tasks import TASKS
from earscape.tasks.base import Decision, Live, Task
from earscape.tasks.clock import ClockTime
from earscape.tasks.options import Options
from earscape.tasks.results import Result, Stretch
from earscape.tasks.summary import Tally


class CountOptions(Options, frozen=True):
    start_at: int = Field(default=0, description="The count before the first window.")


class CountResult(Result):
    windows: int

    def rows(self):
        return [{"windows": self.windows}]

    def stretches(self):
        return [Stretch(0, self.duration_s, "counted", 1)]


@dataclass
class Numbered:
    start_s: float
    end_s: float
    silent: bool
    number: int
    start_time: ClockTime = None
    end_time: ClockTime = None

    def headline(self):
        return "counted", 1


class Counter:
    def __init__(self, options):
        self.count = options.start_at

    def push(self, scored):
        self.count += len(scored)

    def finish(self, _):
        return {"windows": self.count}


class LiveCounter:
    def __init__(self, _manifest, options, _start):
        self.count = options.start_at

    def push(self, scored):
        for times in scored.times():
            self.count += 1
            yield Numbered(*times, self.count), Decision("counted", 1, 0)

    def finish(self, duration_s):
        tally = Tally()
        tally.add("counted", duration_s)
        return None, tally.summary(1)


class CountTask(Task):
    name = "count"
    summary = "Count the windows."
    model_task = "scene"
    manifest = SceneManifest
    options = CountOptions
    result = CountResult
    live = Live(CountOptions, ("start_at",), Numbered, LiveCounter)

    def analyser(self, _, options):
        return Counter(options)


if __name__ == "__main__":
    TASKS["count"] = CountTask()
    main()
