import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from earscape import Client, EarscapeError, Engine, Settings
from earscape.observability.energy import CpuClock, EnergyMeter
from tests.support.server import eventually, running_server
from tests.support.sounds import sample, saved
from tests.support.streams import CONFIG, chunks, over_grpc, over_websocket, pcm

SHORT = saved(sample("music", 3))
LONG = saved(sample("music", 60))


def test_under_load_the_answers_add_up_to_the_counter():
    with running_server(EARSCAPE_GRID_G_PER_KWH="100") as server, Client(server.address) as client:
        first = server.result("scene", SHORT)["usage"]
        assert first["energy_wh"] > 0
        assert first["co2_g"] == pytest.approx(first["energy_wh"] / 10)
        stream = [CONFIG, *chunks(pcm(sample("music", 10)))]
        calls = {
            "short": lambda: server.result("scene", SHORT)["usage"],
            "long": lambda: server.result("scene", LONG)["usage"],
            "unary": lambda: client.chainsaw(SHORT).model_dump()["usage"],
            "listen": lambda: over_grpc(server, stream)[-1][1]["usage"],
            "socket": lambda: over_websocket(server, stream)[-1][1]["usage"],
        }
        with ThreadPoolExecutor(8) as pool:
            usages = list(pool.map(lambda name: (name, calls[name]()), list(calls) * 10))
        wh = {kind: sum(u["energy_wh"] for name, u in usages if name == kind) for kind in calls}
        total_wh = sum(wh.values()) + first["energy_wh"]
        assert server.metric("earscape_energy_joules_total") == pytest.approx(
            total_wh * 3600, rel=0.01
        )
        assert server.metric("earscape_co2_grams_total") == pytest.approx(total_wh / 10, rel=0.01)
        assert wh["long"] > 3 * wh["short"]
        eventually(lambda: server.metric("earscape_process_energy_joules_total", component="cpu"))
        loaded = psutil.Process(server.process.pid).memory_maps()
        assert not [library.path for library in loaded if "pandas" in library.path]


def test_counters_are_shared_by_processor_time_without_the_idle_draw():
    meter = EnergyMeter(Settings())
    assert meter.usage(900).model_dump(include={"energy_wh", "energy_source"}) == {
        "energy_wh": 1,
        "energy_source": "estimated",
    }
    meter.observe(joules=50, seconds=5, busy_s=0.01)  # idle at 10 W
    meter.observe(joules=50 + 7 * 10, seconds=5, busy_s=10)  # two cores at 7 W
    usage = meter.usage(3600)
    assert (usage.energy_wh, usage.energy_source) == (pytest.approx(7), "measured")


def test_a_country_sets_the_grid():
    france, poland = (EnergyMeter(Settings(country=code)).usage(1) for code in ("FRA", "pol"))
    assert poland.co2_g > 5 * france.co2_g
    with pytest.raises(EarscapeError, match="three-letter"):
        Engine(Settings(country="France"))


def test_a_country_without_a_figure_is_refused_by_name():
    with pytest.raises(EarscapeError, match=r"Central African Republic.*GRID_G_PER_KWH"):
        EnergyMeter(Settings(country="CAF"))


def watts_after(readings):
    """Return the power of a core after readings of (watts, busy cores), or None if estimated."""
    meter = EnergyMeter(Settings())
    for watts, cores in readings:
        meter.observe(joules=5 * watts, seconds=5, busy_s=5 * cores)
    usage = meter.usage(3600)
    return usage.energy_wh if usage.energy_source == "measured" else None


def test_a_machine_that_is_never_idle_is_not_charged_its_idle_draw():
    assert watts_after([(80 + 6 * cores, cores) for cores in (0.2, 0.25, 0.21) * 10]) is None
    assert watts_after([(80 + 6 * cores, cores) for cores in (3, 4.5, 8)]) == pytest.approx(6)


@pytest.mark.parametrize("fault", [[(0, 0.01)], [(0, 0.01), (160, 0.01)], [(9000, 2)], [(-50, 1)]])
def test_a_faulty_reading_changes_nothing(fault):
    good = [(80 + 6 * cores, cores) for cores in (0.02, 0.2, 1, 2) * 2]
    assert watts_after([*fault, *good]) == pytest.approx(6)
    assert watts_after([*good, *fault]) == pytest.approx(6)
    assert watts_after([*fault, (81.2, 0.2)]) is None


def test_a_clock_that_ticks_as_on_windows_still_gives_energy(monkeypatch):
    exact = time.thread_time
    monkeypatch.setattr(time, "thread_time", lambda: exact() // (1 / 64) / 64)
    engine = Engine()
    assert all(engine.scene(SHORT).usage.energy_wh > 0 for _ in range(10))
    with CpuClock() as clock:
        time.sleep(0.2)
    assert clock.seconds < 0.04  # waiting is still not charged
