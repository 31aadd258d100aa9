#!/usr/bin/env python3
"""Prepare the experiment that shows DORi learning from pictures, on CLIP features of Charades-STA.

Splits the annotations by video, and writes two folders of features. Each step of `blank` says only
where in its video it lies. `pictures` adds the main components of how its picture differs from the
video's mean, since there are too few queries to learn from all 512 values.
"""

import argparse
from pathlib import Path

import numpy as np

PARTS = ["test"] * 3 + ["validation"] + ["train"] * 6
COMPONENTS = 64
PICTURE_SCALE = 0.2


def positions(count: int) -> np.ndarray:
    """Bumps along the share of the video, and along the seconds from its start and to its end."""
    steps = np.arange(count)[:, None]
    seconds = np.arange(0, 15, 3)
    distances = [8 * (steps + 0.5) / count - np.arange(9), (steps - seconds) / 3, (steps[::-1] - seconds) / 3]
    return np.asarray(3 * np.exp(-(np.concatenate(distances, axis=1) ** 2)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations", type=Path)
    parser.add_argument("features", type=Path, help="VIDEO.npz files with image_embeddings")
    parser.add_argument("destination", type=Path)
    given = parser.parse_args()

    rows = given.annotations.read_text().splitlines()
    videos = sorted({row.split()[0] for row in rows})
    part_of = {video: PARTS[i % len(PARTS)] for i, video in enumerate(videos)}
    features = {video: np.load(given.features / f"{video}.npz")["image_embeddings"] for video in videos}
    centred = {video: values - values.mean(0) for video, values in features.items()}
    trained = np.concatenate([centred[video] for video in videos if part_of[video] == "train"])
    variances, axes = np.linalg.eigh(np.cov(trained.T))
    whitening = (axes / np.sqrt(np.abs(variances)))[:, -COMPONENTS:]
    for folder, scale in (("pictures", PICTURE_SCALE), ("blank", 0)):
        (given.destination / folder).mkdir(parents=True, exist_ok=True)
        for video, values in centred.items():
            joined = np.concatenate([positions(len(values)), scale * values @ whitening], axis=1)
            np.save(given.destination / folder / f"{video}.npy", joined.astype(np.float32))
    for part in set(PARTS):
        own = [row for row in rows if part_of[row.split()[0]] == part]
        (given.destination / f"{part}.txt").write_text("".join(f"{row}\n" for row in own))


if __name__ == "__main__":
    main()
