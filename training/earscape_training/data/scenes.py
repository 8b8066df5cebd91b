"""The 14 scenes of HEAR-DS and AHEAD-DS, and what a hearing device should do in each."""

from collections.abc import Collection

from earscape.models.manifest import SceneLabel

SCENES = tuple(
    SceneLabel(name=name, environment=environment, speech=speech, program=program)
    for name, environment, speech, program in (
        ("cocktail_party", "cocktail_party", True, "beamforming"),
        ("interfering_speakers", "interfering_speakers", True, "beamforming"),
        ("in_traffic", "in_traffic", False, "noise_reduction"),
        ("in_vehicle", "in_vehicle", False, "noise_reduction"),
        ("music", "music", False, "music"),
        ("quiet_indoors", "quiet_indoors", False, "quiet"),
        ("reverberant_environment", "reverberant_environment", False, "dereverberation"),
        ("wind_turbulence", "wind_turbulence", False, "wind_reduction"),
        ("speech_in_traffic", "in_traffic", True, "beamforming"),
        ("speech_in_vehicle", "in_vehicle", True, "speech_in_car"),
        ("speech_in_music", "music", True, "beamforming"),
        ("speech_in_quiet_indoors", "quiet_indoors", True, "speech"),
        ("speech_in_reverberant_environment", "reverberant_environment", True, "dereverberation"),
        ("speech_in_wind_turbulence", "wind_turbulence", True, "wind_reduction"),
    )
)
ENVIRONMENTS = tuple(scene.name for scene in SCENES if scene.name == scene.environment)
OF_VOICES = tuple(scene.name for scene in SCENES if scene.name in ENVIRONMENTS and scene.speech)
QUIET = "quiet_indoors"


def label_for(text: str) -> str:
    """Return a label in lower case, and one of the 14 in its own spelling: `In traffic`, say."""
    joined = text.lower().replace(" ", "_").replace("-", "_")
    return joined if any(scene.name == joined for scene in SCENES) else text.lower()


def with_speech(environment: str) -> str:
    """Return the name of an environment once a talker is mixed into it."""
    return f"speech_in_{environment.removeprefix('in_')}"


def described(name: str) -> SceneLabel:
    """Return what is known about a label: all of it for one of the 14, and little otherwise."""
    known = (scene for scene in SCENES if scene.name == name)
    return next(
        known, SceneLabel(name=name, speech=name == "speech" or name.startswith("speech_in_"))
    )


def in_order(names: Collection[str]) -> list[str]:
    """Put any of the 14 first, as AHEAD-DS orders them, and other names alphabetically."""
    known = [scene.name for scene in SCENES if scene.name in names]
    return known + sorted(set(names).difference(known))
