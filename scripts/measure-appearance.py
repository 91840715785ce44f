"""Fits the weights in core/runtime/face/appearance.c, and shows the evidence for its limit on hues.

Usage: build/scripts/measure-appearance < PATHS | python3 scripts/measure-appearance.py

Each picture lies in a folder named photo, sketch or nir. The committed weights come from the
training pictures of CUHK and RAP3DF, every third pair of FS2K's, and a grey JPEG of each photo.
"""

import sys
from pathlib import Path

import numpy as np

RIDGE, STEPS = 0.3, 30


def main() -> None:
    lines = [line.split(maxsplit=16) for line in sys.stdin]
    numbers = np.array([line[:-1] for line in lines], float)
    folders = np.array(["/".join(Path(line[-1].strip()).parts[-3:-1]) for line in lines])
    drawn = np.char.endswith(folders, "sketch")
    cues = numbers[:, 2:]
    mean, deviation = cues.mean(axis=0), cues.std(axis=0)
    inputs = np.c_[(cues - mean) / deviation, np.ones(len(cues))]
    weights = np.zeros(inputs.shape[1])
    for _ in range(STEPS):  # Newton's method
        chance = 1 / (1 + np.exp(-inputs @ weights))
        curvature = (inputs.T * chance * (1 - chance)) @ inputs + RIDGE * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, inputs.T @ (chance - drawn) + RIDGE * weights)
    for folder in sorted(set(folders)):
        these = folders == folder
        colour = numbers[these, 0].mean()
        hues = np.percentile(numbers[these, 1], [0, 2, 50, 98, 100]).round(1)
        share = (inputs[these] @ weights > 0).mean()
        print(f"{folder}: {these.sum()}, {share:.1%} drawn; {colour:.1%} in colour, hues {hues}")
    plain = weights[:-1] / deviation
    print("weights:", ", ".join(f"{weight:.3f}f" for weight in plain))
    print(f"bias: {weights[-1] - plain @ mean:.3f}f")


main()
