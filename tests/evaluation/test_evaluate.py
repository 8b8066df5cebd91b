"""Most of these use a model with a known answer: is the clip loud?"""

import json
import re

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from earscape_training.evaluation.metrics import measure
from earscape_training.evaluation.scoring import ScoredClip
from tests.support.data import write_files
from tests.support.models import loudness_model, ward_model
from tests.support.server import assert_one_line_error, earscape, running_server
from tests.support.sounds import forest, noise, sample, saw

FAINT, LOUD = "<b>faint $x$", "loud"


@pytest.fixture
def run(tmp_path):
    """In each split, one of the four loud clips is labelled faint."""
    loudness_model(tmp_path / "models", labels=(FAINT, LOUD))
    files = {f"{n}.wav": noise(2, n, 0.3 if n < 4 else 0.001) for n in range(6)}
    rows = "".join(f"{n}.wav,{int(n > 2)},{int(n < 3)}\n" for n in range(6))
    for split in ("validation", "testing"):
        files[f"ahead_ds_{split}.csv"] = f"File,{FAINT},{LOUD}\n{rows}".encode()
    files["ahead_ds_training.csv"] = f"File,{LOUD}\nnever-opened.wav,1\n".encode()
    write_files(tmp_path / "set", files)
    flags = ("--model", "loudness", "--models", "models")
    return lambda *more, data="set": earscape("evaluate", data, *flags, *more, cwd=tmp_path)


def test_figures_sweeps_and_the_report(run, tmp_path):
    sweeps = ("--sweep", "gain", "--sweep", "snr", "--sweep", "context")
    done = run("--output", "figures.json", "--report", "report.html", *sweeps)
    assert re.search(r"clip +6 +0.833", done.stdout), done.stderr
    figures = json.loads((tmp_path / "figures.json").read_text())
    assert (figures["split"], figures["per_window"]["count"]) == ("test", 24)
    assert figures["per_clip"]["confusion"] == [[2, 1], [0, 3]]
    by_gain = {point["value"]: point["accuracy"] for point in figures["sweeps"]["gain_db"]}
    assert (by_gain[-20], by_gain[0]) == (0.5, 0.8333)
    assert [point["value"] for point in figures["sweeps"]["noise_snr_db"]] == [-10, -5, 0, 5, 10]
    assert len(figures["sweeps"]["context_windows_moving_average"]) == 5

    page = (tmp_path / "report.html").read_text()
    assert "<b>" not in page
    assert "&lt;b&gt;faint" in page
    assert re.findall(r'(?:src|href)="(.{5})', page) == ["data:"] * 7
    assert_one_line_error(run("--report", "report.html"), "already exists")


@pytest.mark.usefixtures("run")
def test_it_needs_no_tensorflow(tmp_path):
    done = earscape(
        *("evaluate", "set", "--model", "loudness", "--models", "models", "--report", "r.html"),
        cwd=tmp_path,
        PYTHONPROFILEIMPORTTIME="1",
    )
    assert " sklearn\n" in done.stderr
    assert "tensorflow" not in done.stderr


def test_thresholds_come_from_validation_and_make_a_new_version(run, tmp_path):
    assert_one_line_error(run("--write-thresholds", "--split", "test"), "not the test split")
    assert_one_line_error(
        run("--write-thresholds", data="set/ahead_ds_testing.csv"), "not the test"
    )
    figures = json.loads(run("--write-thresholds", "--format", "json").stdout)
    assert figures["split"] == "validation"
    best = {name: c["best_threshold"] for name, c in figures["per_clip"]["classes"].items()}
    with running_server("--models", tmp_path / "models") as server:
        listed = server.http.get("/v1/models").json()["models"]
    assert [m["thresholds"] for m in listed if m["name"] == "loudness"] == [best, {}]
    card = (tmp_path / "models/loudness/2/README.md").read_text()
    assert card.startswith("# loudness:2\n")
    assert "loudness:1" in card


def test_speech_is_mixed_into_the_scenes_that_have_a_name_for_that(tmp_path):
    files = {
        "set/in_vehicle/a.wav": sample("car"),
        "set/dog/a.wav": noise(1),
        "talk.wav": sample("music"),
    }
    flags = ("--speech", "talk.wav", "--format", "json")
    figures = json.loads(
        earscape("evaluate", "set", *flags, cwd=write_files(tmp_path, files)).stdout
    )
    assert (figures["per_clip"]["accuracy"], figures["left_out"]) == (1, {"dog": 1})
    assert figures["sweeps"]["speech_snr_db"][-1]["accuracy"] == 0  # music is no speech


def test_chainsaws_and_a_studys_stays(tmp_path):
    write_files(tmp_path / "saws", {"chainsaw/a.wav": saw(3), "birds/b.wav": forest(3)})
    done = earscape("evaluate", tmp_path / "saws", "--model", "chainsaw", "--format", "json")
    assert json.loads(done.stdout)["per_clip"]["confusion"] == [[1, 0], [0, 1]]

    ward_model(tmp_path / "models", subtracts_participant_mean=True)
    np.save(tmp_path / "p1.npy", np.repeat([[9.0, 9.0], [11.0, 11.0]], 1000, axis=0))
    stays = "participant,file,start,end,label\np1,p1.npy,0,10,desk\np1,p1.npy,10,20,bedside\n"
    (tmp_path / "stays.csv").write_text(stays)
    flags = ("--model", "ward", "--models", "models", "--format", "json")
    done = earscape("evaluate", "stays.csv", *flags, cwd=tmp_path)
    assert json.loads(done.stdout)["per_window"]["confusion"] == [[2, 0], [0, 2]]


def test_the_wrong_model_or_split_is_named(run, tmp_path):
    assert_one_line_error(earscape("evaluate", tmp_path / "set"), "--model")
    assert_one_line_error(
        run("--split", "train", data="set/ahead_ds_testing.csv"), "no train split"
    )


def test_the_figures_follow_their_definitions():
    rng = np.random.default_rng(0)
    truths, scores = rng.integers(3, size=200), rng.dirichlet(np.ones(3), 200)
    clips = [
        ScoredClip(truth, str(n % 20), row.argmax(), row, row[None])
        for n, (truth, row) in enumerate(zip(truths, scores, strict=True))
    ]
    figures, one_hot = measure(clips, "abc", per_window=False), np.eye(3)[truths]
    assert figures.map == pytest.approx(average_precision_score(one_hot, scores), abs=1e-4)
    precisions = [
        one_hot[scores[:, k] >= step / 100, k].sum() / max(1, (scores[:, k] >= step / 100).sum())
        for step in range(101)
        for k in range(3)
    ]
    assert figures.paper_map == pytest.approx(np.mean(precisions), abs=1e-4)
    assert figures.accuracy_interval[0] < figures.accuracy < figures.accuracy_interval[1]
    overconfidence = scores.max(axis=1).mean() - figures.accuracy
    assert figures.calibration_error == pytest.approx(overconfidence, abs=0.01)
