"""Print what MediaPipe's `AudioClassifier` makes of a file of samples: MODEL SAMPLES.npy RATE."""

import json
import sys

import numpy as np
from mediapipe.tasks.python import BaseOptions
from mediapipe.tasks.python.audio import AudioClassifier, AudioClassifierOptions
from mediapipe.tasks.python.components.containers import AudioData

model, samples, rate = sys.argv[1:]
with AudioClassifier.create_from_options(AudioClassifierOptions(BaseOptions(model))) as classifier:
    first, *_ = classifier.classify(AudioData.create_from_array(np.load(samples), int(rate)))
heads = {
    head.head_name: {category.category_name: category.score for category in head.categories}
    for head in first.classifications
}
json.dump(heads, sys.stdout)
