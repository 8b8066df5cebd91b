import keras
import numpy as np
import pytest

from earscape import EarscapeError, Engine, Options, Settings
from earscape.features.logmel import log_mel
from earscape.models.model import open_session
from earscape_training.loop.checkpoint import Checkpoint
from earscape_training.recipes.openyamnet import network
from earscape_training.recipes.openyamnet.epochs import Position
from earscape_training.recipes.openyamnet.recipe import Recipe
from earscape_training.recipes.openyamnet.windows import augmented
from earscape_training.yamnet import graph as yamnet_graph
from earscape_training.yamnet.encoder import embedding
from earscape_training.yamnet.weights import FEATURES, read_yamnet
from tests.support.data import SOURCES, own_folders, own_sound
from tests.support.needs import shared_file
from tests.support.sounds import noise, sample, saved
from tests.support.training import command, train


@pytest.fixture(scope="module")
def yamnet():
    return shared_file("yamnet/yamnet.tflite")


@pytest.fixture(scope="module")
def ahead_ds(tmp_path_factory):
    root = tmp_path_factory.mktemp("ahead")
    command("dataset", own_folders(root / "source", 7, 10), "--output", root / "set")
    return root / "set"


def test_keras_has_yamnets_embedding(yamnet):
    weights, frames = read_yamnet(yamnet), log_mel(sample("music"), FEATURES)[:96]
    session = open_session(yamnet_graph.hearing(weights).SerializeToString())
    roots = embedding(session.run(None, {"frames": frames})[0][0])
    ours = network.build(weights)({"frames": frames[None]})["summary"].numpy().ravel()
    assert np.corrcoef(ours, roots**2)[0, 1] > 0.98


def test_the_last_layer_learns_and_its_fp16_file_imports_again(ahead_ds, yamnet, tmp_path):
    flags = ("--arch", "yamnet", "--init", yamnet, "--layers", "last", "--learning-rate", 0.01)
    engine = train("scene", ahead_ds, tmp_path, *flags, "--epochs", 2, "--name", "open")
    clips = {label: saved(own_sound(label, 4, seed=0)) for label in SOURCES}
    results = {label: engine.scene(clip, Options(model="open")) for label, clip in clips.items()}
    assert [result.label for result in results.values()] == list(SOURCES)
    assert all(result.confidence > 0.5 for result in results.values())

    models, out = tmp_path / "models", tmp_path / "out"
    command("models", "export", "open", "--models", models, "--output", out, "--format", "litert")
    importing = ("models", "import", out / "model.fp16.tflite", "--models", models)
    (tmp_path / "two.txt").write_text("one\ntwo\n")
    with pytest.raises(EarscapeError, match=r"3 classes.*--labels"):
        command(*importing, "--labels", tmp_path / "two.txt")
    command(*importing)  # the file's own metadata has its labels
    for label, clip in clips.items():
        again = Engine(Settings(models=models)).scene(clip, Options(model="openyamnet"))
        assert again.scores == pytest.approx(results[label].scores, abs=0.02)


def test_all_layers_learn_and_a_killed_run_resumes(yamnet, tmp_path, monkeypatch):
    data, save = own_folders(tmp_path / "data", 2, 8), Checkpoint.save
    flags = ("--arch", "yamnet", "--init", yamnet, "--epochs", 2, "--no-augment")

    def save_and_die(checkpoint, **state):
        save(checkpoint, **state)
        if state.get("epochs") == 1:
            raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(Checkpoint, "save", save_and_die)
        with pytest.raises(MemoryError):
            train("scene", data, tmp_path, *flags)
    assert not list((tmp_path / "models").iterdir())
    done = command(
        "train", "scene", data, *flags, "--models", tmp_path, "--runs", tmp_path / "runs"
    )
    assert "Resuming from clip 0 of epoch 2." in done.stderr
    tuned = keras.saving.load_model(f"{done.stdout.strip()}/model.keras")
    first = next(layer for layer in tuned.layers if isinstance(layer, keras.layers.Conv2D))
    moved = abs(
        first.kernel.numpy() - read_yamnet(yamnet).convolutions[0].kernel.transpose(2, 3, 1, 0)
    )
    assert 0 < moved.max() < 2e-4  # a few steps of Adam at 1e-5


def test_a_saved_model_with_batch_normalisation_imports(tmp_path):
    """Google's float release, and the paper's own models, are of this kind."""
    from earscape_training.yamnet.weights import LAYOUT

    keras.utils.set_random_seed(0)
    x = patches = keras.Input((96, 64, 1))
    for width, size, stride, depthwise in LAYOUT:
        shape = {"kernel_size": size, "strides": stride, "padding": "same", "use_bias": False}
        layer = (
            keras.layers.DepthwiseConv2D(**shape, depthwise_initializer="he_normal")
            if depthwise
            else keras.layers.Conv2D(width, **shape, kernel_initializer="he_normal")
        )
        x = keras.layers.ReLU()(keras.layers.BatchNormalization(beta_initializer="ones")(layer(x)))
    small = keras.initializers.RandomNormal(0, 0.002)
    pooled = keras.layers.GlobalAveragePooling2D()(x)
    model = keras.Model(patches, keras.layers.Dense(2, "sigmoid", kernel_initializer=small)(pooled))
    model.export(tmp_path / "saved", verbose=False)
    (tmp_path / "map.csv").write_text('index,mid,display_name\n0,/m/1,"Bark, yap"\n1,/m/2,Rain\n')
    command(
        "models",
        "import",
        tmp_path / "saved",
        "--models",
        tmp_path / "m",
        "--labels",
        tmp_path / "map.csv",
    )
    imported = Engine(Settings(models=tmp_path / "m")).registry.find("openyamnet")
    frames = log_mel(sample("music"), FEATURES)[:96]
    assert imported.manifest.label_names == ["Bark, yap", "Rain"]
    sigmoids = model(frames[None, ..., None]).numpy()
    np.testing.assert_allclose(imported.run(frames).scores, sigmoids / sigmoids.sum(), atol=1e-3)


def test_the_rate_halves_after_3_flat_epochs_and_training_stops_after_6():
    at, events = Position(), []
    for loss in [3, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1]:
        at.end_epoch(loss)
        events.append("stop" if at.stops(Recipe()) else "halve" if at.halves(Recipe()) else "")
    assert events == [""] * 7 + ["halve", "", "", "stop"]
    assert not at.stops(Recipe(stop_after=0))
    assert not at.halves(Recipe(halve_after=0))


def test_each_augmentation_can_be_switched_off():
    sound, off = noise(1), {"augment_gain_db": 0, "augment_noise": 0, "augment_stretch": 0}

    def changed(**fields):
        draws = (augmented(np.random.default_rng(n), sound, Recipe(**fields)) for n in range(60))
        return np.mean([not np.array_equal(draw, sound) for draw in draws])

    assert changed(**off) == changed(augment=False) == 0
    for name in off:
        assert 0.3 < changed(**{other: 0 for other in off if other != name}) < 0.7


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--layers", "last"], "--layers is for --arch yamnet"),
        (["--arch", "yamnet"], "needs --init"),
        (["--arch", "yamnet", "--init", __file__], "YAMNet's shape"),
    ],
)
def test_flags_that_do_not_fit(ahead_ds, tmp_path, flags, words):
    with pytest.raises(EarscapeError, match=words):
        train("scene", ahead_ds, tmp_path, *flags)
