"""Cross-validation counts changes as the commands do."""

from earscape.io.studies import StudyRow
from earscape_training.recipes.egocentric.study import Segment
from earscape_training.recipes.egocentric.validation import cross_validate


def test_changes_go_on_across_a_participants_dated_files(tmp_path):
    segments = []
    for participant in ("a", "b"):
        for minute in range(4):
            path = tmp_path / f"{1773466200 + 60 * minute}000.csv.gz"
            path.touch()
            label = ("desk", "bedside")[minute % 2]
            stay = StudyRow(2, participant, "day", path, 0, 20, label)
            segments.append(Segment(None, stay, 0, 5, label, None))
    report = cross_validate(segments, 2, lambda _, unheard: ["desk"] * len(unheard))
    assert report["true_changes"]["groups"][0]["mean_change_rate"] == 0.75
    assert report["predicted_changes"]["groups"][0]["mean_change_rate"] == 0
