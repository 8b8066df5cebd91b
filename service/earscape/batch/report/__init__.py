"""A run as one HTML file that opens offline, or as one picture."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from earscape.batch.chains import Chain
from earscape.batch.outcomes import Outcome
from earscape.batch.report import figures
from earscape.batch.report.calendars import Calendars
from earscape.batch.report.incidents import incidents
from earscape.batch.report.tables import group_rows, source_rows
from earscape.batch.summaries import Summaries
from earscape.batch.totals import length_text
from earscape.io.safe_text import printable

_MOST_NOTES = 100


def html_report(
    summaries: Summaries,
    chains: Sequence[Chain],
    outcomes: Mapping[str, Outcome],
    notes: Sequence[str],
) -> str:
    """Return the report: of sites and incidents if the task finds events, or else of participants.

    Args:
        summaries: The run's totals.
        chains: Its files.
        outcomes: By name, those of the files that have events.
        notes: What the run had to say about its files.
    """
    plan = summaries.plan
    calendars = Calendars(summaries)
    sources = source_rows(summaries)
    facts = {
        "version": version("earscape"),
        "model": plan.options.model,
        "licence": plan.model().manifest.licence,
        "files": sum(map(len, chains)),
        "notes": notes[:_MOST_NOTES],
        "more_notes": max(0, len(notes) - _MOST_NOTES),
        "sources": sources,
        "caption": calendars.caption,
        "calendars": {
            name: figures.calendar(calendars, hours) for name, hours in summaries.sources.items()
        },
    }
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"length_text": length_text, "printable": printable}
    if plan.task.finds_events:
        return environment.get_template("sites.html").render(
            facts,
            target=summaries.labels[0],
            positions=figures.positions(sources),
            incidents=incidents(chains, outcomes, plan.options),
        )
    comparison = summaries.comparison()
    return environment.get_template("participants.html").render(
        facts,
        comparison=comparison,
        groups=group_rows(summaries, comparison),
        shares=figures.shares(summaries),
        rates=figures.rates(comparison),
    )
