"""The carbon intensity of the electricity grid."""

import json
from importlib.util import find_spec
from pathlib import Path

from earscape.errors import InvalidOptionError
from earscape.settings import Settings

# The world's average in 2019 by the IEA, which CodeCarbon also falls back on.
_WORLD_G_PER_KWH = 475.0


def grid_intensity(settings: Settings) -> float:
    """Return grams of CO2 for each kWh: the stated figure, the country's, or the world's.

    Raises:
        InvalidOptionError: CodeCarbon has no figure for the country.
    """
    if settings.grid_g_per_kwh is not None:
        return settings.grid_g_per_kwh
    if not settings.country:
        return _WORLD_G_PER_KWH
    spec = find_spec("codecarbon")  # its table, without the time that importing it takes
    if not (spec and spec.origin):
        raise InvalidOptionError("A country needs CodeCarbon; set EARSCAPE_GRID_G_PER_KWH instead.")
    table = Path(spec.origin).parent / "data/private_infra/global_energy_mix.json"
    country = json.loads(table.read_bytes()).get(settings.country.strip().upper())
    if country is None:
        raise InvalidOptionError(
            f"There is no grid intensity for {settings.country!r}; give a three-letter ISO code "
            "such as FRA, or set EARSCAPE_GRID_G_PER_KWH."
        )
    if country["carbon_intensity"] is None:
        raise InvalidOptionError(
            f"CodeCarbon has no grid intensity for {country['country_name']}; "
            "set EARSCAPE_GRID_G_PER_KWH."
        )
    return float(country["carbon_intensity"])
