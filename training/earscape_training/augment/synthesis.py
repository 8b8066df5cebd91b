"""Simulated sources, for sounds that public recordings have too little of."""

import numpy as np
import scipy.fft
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from earscape.audio.arrays import Floats
from earscape_training.augment.effects import (
    RATE_HZ,
    choose,
    coloured,
    filtered,
    frequencies_hz,
    log_uniform,
    low_pass,
    mix,
    normalise,
    wander,
)

_VOWEL_FORMANTS_HZ = (
    (730, 1090, 2440), (530, 1840, 2480), (300, 2200, 3000), (500, 850, 2500), (320, 850, 2300),
)  # fmt: skip
_CYCLE_SAMPLES = 2048


def noise(rng: Generator, length: int, corner_hz: float, order: float) -> Floats:
    """Return noise that is flat up to a corner and falls above it."""
    hz = frequencies_hz(length)
    spectrum = rng.standard_normal(2 * len(hz), np.float32).view(np.complex64)
    return normalise(scipy.fft.irfft(spectrum * low_pass(hz, corner_hz, order), length))


def harmonics(rng: Generator, pitch_hz: NDArray[np.floating], amplitudes: Floats) -> Floats:
    """Return a tone that follows a pitch for each sample, without harmonics that would alias."""
    count = min(len(amplitudes), int(RATE_HZ / 2 / pitch_hz.max()))
    phases = np.exp(2j * np.pi * rng.random(count))
    cycle = scipy.fft.irfft(np.r_[0, amplitudes[:count] * phases], _CYCLE_SAMPLES)
    position = np.cumsum(pitch_hz, dtype=np.float64) * (_CYCLE_SAMPLES / RATE_HZ)
    return normalise(cycle[position.astype(np.int64) % _CYCLE_SAMPLES])


def microphone_wind(rng: Generator, length: int) -> Floats:
    """Return turbulence at the membrane: a rumble in gusts, brighter when they are stronger."""
    strength = rng.uniform(0.3, 0.9) * wander(rng, length, rng.uniform(0.5, 3))
    strength += rng.uniform(0.15, 0.6) * wander(rng, length, rng.uniform(6, 30))
    rumble = noise(rng, length, log_uniform(rng, 40, 250), rng.uniform(1.5, 3)) * np.exp(strength)
    hiss = noise(rng, length, log_uniform(rng, 200, 900), rng.uniform(1, 2)) * np.exp(
        1.6 * strength
    )
    return mix(rumble, hiss, rng.uniform(8, 30))


def open_air_wind(rng: Generator, length: int) -> Floats:
    """Return wind in trees or around a building: slow gusts that hiss, and sometimes howl."""
    gust = wander(rng, length, rng.uniform(0.3, 1.2)) + 0.25 * wander(rng, length, 4)
    depth = rng.uniform(0.12, 0.5)
    roar = noise(rng, length, log_uniform(rng, 80, 600), rng.uniform(1.5, 3))
    leaves = noise(rng, length, log_uniform(rng, 500, 3000), rng.uniform(1, 2))
    wind = mix(roar * np.exp(depth * gust), leaves * np.exp(2 * depth * gust), rng.uniform(0, 25))
    if rng.random() < 0.6:  # a narrow band of noise, whose pitch follows the wind's speed
        pitch_hz = log_uniform(rng, 250, 1000) * np.exp(rng.uniform(0.05, 0.2) * gust)
        carrier = harmonics(rng, pitch_hz, np.array([1, rng.uniform(0, 0.4)], np.float32))
        howl = carrier * noise(rng, length, log_uniform(rng, 15, 150), 2) * np.exp(depth * gust)
        wind = mix(howl, wind, rng.uniform(-8, 12))
    return coloured(rng, wind, 3)


def road(rng: Generator, length: int) -> Floats:
    """Return a street: tyres that swell and fade around 1 kHz, over the rumble of engines."""
    hz = frequencies_hz(length)
    octaves = np.log2((hz + 1) / rng.uniform(700, 1200))
    tyres = filtered(noise(rng, length, 8000, 0), 1 / (1 + (octaves / rng.uniform(0.5, 1)) ** 2))
    time_s = np.arange(length) / RATE_HZ - rng.uniform(-2, 6)
    passing = 0.15 + 1 / np.hypot(1, time_s / rng.uniform(0.5, 3))
    street = mix(normalise(tyres * passing), cabin(rng, length), rng.uniform(-8, 8))
    return coloured(rng, street, 2)


def cabin(rng: Generator, length: int) -> Floats:
    """Return the inside of a car or bus: steady road rumble, an engine's orders and some hiss."""
    rumble = noise(rng, length, log_uniform(rng, 30, 250), rng.uniform(1.2, 2.8))
    rumble = mix(rumble, noise(rng, length, log_uniform(rng, 500, 1500), 2), rng.uniform(8, 35))
    rumble *= np.exp(rng.uniform(0, 0.12) * wander(rng, length, rng.uniform(1, 8)))
    firing_hz = log_uniform(rng, 25, 110) * np.exp(rng.uniform(0, 0.08) * wander(rng, length, 0.4))
    orders = rng.exponential(size=24) / np.arange(1, 25) ** rng.uniform(1, 2)
    engine = harmonics(rng, firing_hz, orders.astype(np.float32))
    return coloured(rng, mix(engine, rumble, rng.uniform(-20, 2)), 3)


def room_tone(rng: Generator, length: int) -> Floats:
    """Return an empty room: ventilation, the microphone's own hiss, and sometimes mains hum."""
    air = noise(rng, length, log_uniform(rng, 30, 400), rng.uniform(0.4, 1.6))
    tone = mix(air, rng.standard_normal(length, np.float32), rng.uniform(-5, 35))
    if rng.random() < 0.4:
        mains_hz = np.full(length, choose(rng, (50, 60, 100, 120)), np.float32)
        partials = rng.exponential(size=12) ** 2 / np.arange(1, 13)
        tone = mix(harmonics(rng, mains_hz, partials.astype(np.float32)), tone, rng.uniform(-20, 0))
    return coloured(rng, tone, 2)


def fan(rng: Generator, length: int) -> Floats:
    """Return a fan, a heater or a fridge: noise of any colour that never changes, and a motor."""
    air = noise(rng, length, log_uniform(rng, 80, 2500), rng.uniform(0.7, 3))
    if rng.random() < 0.6:
        pitch_hz = np.full(length, log_uniform(rng, 20, 240), np.float32)
        partials = rng.exponential(size=16) ** 2 / np.arange(1, 17) ** rng.uniform(0.5, 1.5)
        air = mix(harmonics(rng, pitch_hz, partials.astype(np.float32)), air, rng.uniform(-15, 6))
    return coloured(rng, air, 4)


def singing(rng: Generator, length: int) -> Floats:
    """Return an unaccompanied voice: vowels held on the notes of a scale, with vibrato."""
    tonic_hz = log_uniform(rng, 110, 400)
    beat_s = rng.uniform(0.2, 0.6)
    vibrato = rng.uniform(0, 0.035)
    tract = rng.uniform(0.9, 1.25)
    slope = rng.uniform(0.7, 1.6)
    notes: list[Floats] = []
    previous_hz = tonic_hz
    while sum(map(len, notes)) < length:
        size = scipy.fft.next_fast_len(int(beat_s * choose(rng, (1, 1, 2, 2, 3, 4)) * RATE_HZ))
        time_s = np.arange(size, dtype=np.float32) / RATE_HZ
        note_hz = tonic_hz * 2 ** (choose(rng, (-3, -1, 0, 2, 4, 5, 7, 9)) / 12)
        pitch_hz = note_hz + (previous_hz - note_hz) * np.exp(-time_s / rng.uniform(0.02, 0.07))
        pitch_hz *= 1 + vibrato * np.sin(2 * np.pi * rng.uniform(5, 6.5) * time_s)
        pitch_hz *= 1 + 0.006 * wander(rng, size, 15)
        source = harmonics(rng, pitch_hz, np.arange(1, 60, dtype=np.float32) ** -slope)
        source = mix(source, rng.standard_normal(size, np.float32), rng.uniform(22, 45))
        hz = frequencies_hz(size)
        formants = [f * tract * rng.uniform(0.9, 1.1) for f in choose(rng, _VOWEL_FORMANTS_HZ)]
        vowel = 0.05 + np.sum([1 / np.hypot(1, (hz - f) / 70) for f in formants], axis=0)
        sounding = time_s < time_s[-1] * (0.6 if rng.random() < 0.15 else 1)  # a breath
        envelope = uniform_filter1d(sounding * 1.0, int(rng.integers(300, 2000)), mode="constant")
        notes.append(filtered(source, vowel) * envelope * np.exp(0.25 * wander(rng, size, 3)))
        previous_hz = note_hz
    return normalise(np.concatenate(notes)[:length])


def melody(rng: Generator, length: int) -> Floats:
    """Return a synthesiser's tune, in notes that are plucked or held, and may ring on."""
    root_hz = log_uniform(rng, 90, 600)
    beat = round(RATE_HZ * log_uniform(rng, 0.12, 0.7))
    amplitudes = rng.lognormal(0, rng.uniform(0, 0.8), 24) / np.arange(1, 25) ** rng.uniform(0.7, 2)
    timbre = amplitudes[: rng.integers(2, 25)].astype(np.float32)
    time_s = np.arange(round(beat * rng.uniform(1, 5)), dtype=np.float32) / RATE_HZ
    fades = np.minimum(time_s / log_uniform(rng, 0.001, 0.05), (time_s[-1] - time_s) / 0.01)
    envelope = fades.clip(max=1) * np.exp(-time_s * log_uniform(rng, 0.3, 10))
    tune = np.zeros(length + beat + len(time_s), np.float32)
    for start in range(0, length + beat, beat):
        if not start or rng.random() < 0.9:
            semitones = choose(rng, (0, 2, 4, 5, 7, 9, 11)) + 12 * choose(rng, (-1, 0, 0, 0, 1))
            pitch_hz = np.full(len(time_s), root_hz * 2 ** (semitones / 12))
            tune[start : start + len(time_s)] += harmonics(rng, pitch_hz, timbre) * envelope
    return normalise(tune[rng.integers(beat) :][:length])


def room_response(rng: Generator, decay_s: float, direct_db: float) -> Floats:
    """Return a room whose tail falls 60 dB in `decay_s`, and sooner at high frequencies."""
    size = scipy.fft.next_fast_len(int(min(decay_s, 2) * RATE_HZ))
    fall = np.arange(size, dtype=np.float32) * (-6.9 / decay_s / RATE_HZ)
    tail = noise(rng, size, log_uniform(rng, 800, 4000), 1) * np.exp(fall)
    tail += 0.5 * rng.standard_normal(size, np.float32) * np.exp(fall * rng.uniform(1.2, 3))
    tail[: rng.integers(30, 300)] = 0
    tail[0] = np.linalg.norm(tail) * 10 ** (direct_db / 20)
    return tail
