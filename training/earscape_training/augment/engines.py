"""Simulated chainsaws, and simulated things that sound like them.

Both come from the same generator, so that being simulated is no clue to the class.
"""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import uniform_filter1d

from earscape.audio.arrays import Floats
from earscape_training.augment.effects import (
    RATE_HZ,
    choose,
    coloured,
    log_uniform,
    mix,
    normalise,
    wander,
)
from earscape_training.augment.synthesis import harmonics, noise


def two_stroke(rng: Generator, length: int) -> Floats:
    """Return a saw that races, sags as it bites, and spins down to idle; it fires once a turn."""
    speed_hz, load = _throttle(rng, length)
    # A steady hand keeps the load even, and one that rocks the bar does not.
    sag = rng.uniform(0.003, 0.035) if rng.random() < 0.7 else rng.uniform(0.035, 0.1)
    pitch_hz = speed_hz * np.exp(sag * wander(rng, length, rng.uniform(1, 5)))
    slope = rng.uniform(0.3, 1.3)
    roughness = log_uniform(rng, 0.05, 0.55)
    exhaust = _buzz(rng, pitch_hz, slope, roughness)
    if rng.random() < 0.45:  # running rich or against its limiter, it skips strokes
        skipping = _buzz(rng, pitch_hz / int(rng.choice((2, 2, 3))), slope, roughness)
        exhaust += skipping * np.exp(wander(rng, length, 0.7)).clip(max=2) * rng.uniform(0.15, 0.7)
    chain = coloured(rng, noise(rng, length, log_uniform(rng, 800, 6000), 1), 4)
    loudness = (speed_hz / speed_hz.max()) ** rng.uniform(0.4, 1.3) * load
    return np.asarray(mix(exhaust, chain, rng.uniform(-3, 16)) * loudness, np.float32)


def _throttle(rng: Generator, length: int) -> tuple[Floats, Floats]:
    """Return turns a second, and a loudness that drops as soon as the trigger is let go."""
    idle_hz = rng.uniform(40, 62)
    cutting_hz = rng.uniform(105, 195)
    racing_hz = min(240, cutting_hz * rng.uniform(1.08, 1.45))
    speed_hz = np.empty(length, np.float32)
    load = np.ones(length, np.float32)
    blipping = rng.random() < 0.3
    start = 0
    now_hz = rng.uniform(idle_hz, racing_hz)
    released = rng.random() < 0.2
    while start < length:
        target_hz = idle_hz if released else rng.choice((cutting_hz, racing_hz))
        settle_s = rng.uniform(0.35, 1) if target_hz < now_hz else rng.uniform(0.1, 0.45)
        time_s = np.arange(length - start) / RATE_HZ
        speed_hz[start:] = target_hz + (now_hz - target_hz) * np.exp(-time_s / settle_s)
        load[start:] = rng.uniform(0.3, 0.8) if released else 1
        start += int(rng.uniform(0.2, 0.8 if blipping else 1.6 if released else 4) * RATE_HZ)
        now_hz = float(speed_hz[min(start, length - 1)])
        released = not released and (blipping or rng.random() < 0.5)
    return speed_hz, uniform_filter1d(load, 1200, mode="nearest")


def mosquito(rng: Generator, length: int) -> Floats:
    """Return a whine well above any saw's."""
    return _insect(rng, length, rng.uniform(330, 800), rng.uniform(0.6, 2))


def bee(rng: Generator, length: int) -> Floats:
    """Return a bee or fly: at a saw's pitch, but with no flywheel to steady it."""
    return _insect(rng, length, rng.uniform(140, 300), rng.uniform(1.1, 2.2))


def _insect(rng: Generator, length: int, wing_hz: float, slope: float) -> Floats:
    """Return wingbeats whose loudness swings as they pass the microphone."""
    course = rng.uniform(0.01, 0.06) * wander(rng, length, rng.uniform(1, 5))
    darting = rng.uniform(0.012, 0.04) * wander(rng, length, rng.uniform(7, 16))
    pitch_hz = np.exp(course + darting, dtype=np.float32) * np.float32(wing_hz)
    nearness = np.exp(rng.uniform(0.2, 0.9) * wander(rng, length, rng.uniform(0.7, 4)))
    return np.asarray(_buzz(rng, pitch_hz, slope, roughness=0.03) * nearness, np.float32)


def swarm(rng: Generator, length: int) -> Floats:
    """Return several bees at once."""
    return normalise(sum(normalise(bee(rng, length)) for _ in range(rng.integers(2, 5))))


def drone(rng: Generator, length: int) -> Floats:
    """Return a multirotor, whose rotors turn at nearly one speed and are trimmed all the time."""
    throttle = rng.uniform(0, 0.06) * wander(rng, length, rng.uniform(0.3, 1.5))
    blade_hz = log_uniform(rng, 85, 420)
    slope = rng.uniform(0.4, 1.4)
    detuning = rng.uniform(0.015, 0.09)
    rotors = np.zeros(length, np.float32)
    for _ in range(4):
        trim = rng.uniform(0.003, 0.025) * wander(rng, length, rng.uniform(2, 9))
        pitch_hz = blade_hz * np.exp(throttle + trim + rng.normal(0, detuning))
        amplitudes = rng.lognormal(0, 0.4, 60) / np.arange(1, 61) ** slope
        rotors += harmonics(rng, pitch_hz, amplitudes.astype(np.float32))
    wash = noise(rng, length, log_uniform(rng, 800, 6000), 1)
    return coloured(rng, mix(rotors, wash, rng.uniform(0, 20)), 4)


def steady_motor(rng: Generator, length: int) -> Floats:
    """Return a generator, a pump, a distant lorry or mains hum."""
    electric = rng.random() < 0.35
    firing_hz = rng.choice((50, 60, 100, 120)) if electric else log_uniform(rng, 12, 65)
    drift = 0 if electric else rng.uniform(0, 0.02)
    pitch_hz = (firing_hz * np.exp(drift * wander(rng, length, 0.6))).astype(np.float32)
    motor = _buzz(rng, pitch_hz, rng.uniform(0.6, 1.6), 0 if electric else rng.uniform(0, 0.3))
    return mix(motor, noise(rng, length, log_uniform(rng, 100, 2000), 1), rng.uniform(0, 25))


def lorry(rng: Generator, length: int) -> Floats:
    """Return a four-stroke on a forest road. Its pitch moves too, but with a load to drag along."""
    turns_hz = rng.uniform(14, 45) * np.exp(rng.uniform(0.02, 0.15) * wander(rng, length, 0.4))
    if rng.random() < 0.4:  # a change of gear
        shifted = np.arange(length) > rng.integers(length)
        turns_hz *= uniform_filter1d(rng.uniform(0.7, 1.35) ** shifted, 6000, mode="nearest")
    firing_hz = (turns_hz * rng.choice((2, 2, 3))).astype(np.float32)
    slope = rng.uniform(0.6, 1.5)
    roughness = rng.uniform(0.05, 0.4)
    # No two cylinders sound quite alike, which adds the harmonics of the whole cycle.
    uneven = _buzz(rng, (turns_hz / choose(rng, (1, 2))).astype(np.float32), slope / 2, roughness)
    engine = mix(_buzz(rng, firing_hz, slope, roughness), uneven, rng.uniform(-3, 12))
    tyres = coloured(rng, noise(rng, length, log_uniform(rng, 200, 1500), 1), 5)
    passing = np.exp(rng.uniform(0, 0.4) * wander(rng, length, 0.5))
    return np.asarray(mix(engine, tyres, rng.uniform(-4, 15)) * passing, np.float32)


def _buzz(rng: Generator, pitch_hz: Floats, slope: float, roughness: float) -> Floats:
    length = len(pitch_hz)
    amplitudes = rng.lognormal(0, 0.5, 200) / np.arange(1, 201) ** slope
    jitter = 1 + roughness * 0.04 * wander(rng, length, 60)
    tone = harmonics(rng, pitch_hz * jitter, amplitudes.astype(np.float32))
    return coloured(rng, tone * (1 + roughness * wander(rng, length, 90)), 5)
