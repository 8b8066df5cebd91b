"""The 14 scenes of HEAR-DS and AHEAD-DS, and what a hearing device should do in each."""

from typing import NamedTuple


class Scene(NamedTuple):
    """A label, the surroundings in it, whether people are talking, and the program for it."""

    name: str
    environment: str
    speech: bool
    program: str


SCENES = (
    Scene("cocktail_party", "cocktail_party", True, "beamforming"),
    Scene("interfering_speakers", "interfering_speakers", True, "beamforming"),
    Scene("in_traffic", "in_traffic", False, "noise_reduction"),
    Scene("in_vehicle", "in_vehicle", False, "noise_reduction"),
    Scene("music", "music", False, "music"),
    Scene("quiet_indoors", "quiet_indoors", False, "quiet"),
    Scene("reverberant_environment", "reverberant_environment", False, "dereverberation"),
    Scene("wind_turbulence", "wind_turbulence", False, "wind_reduction"),
    Scene("speech_in_traffic", "in_traffic", True, "beamforming"),
    Scene("speech_in_vehicle", "in_vehicle", True, "speech_in_car"),
    Scene("speech_in_music", "music", True, "beamforming"),
    Scene("speech_in_quiet_indoors", "quiet_indoors", True, "speech"),
    Scene("speech_in_reverberant_environment", "reverberant_environment", True, "dereverberation"),
    Scene("speech_in_wind_turbulence", "wind_turbulence", True, "wind_reduction"),
)
ENVIRONMENTS = tuple(dict.fromkeys(scene.environment for scene in SCENES))
