#!/usr/bin/env python3
"""Prepare the experiment that shows DORi learning from pictures, on CLIP features of Charades-STA.

Splits the annotations by video, three in ten for testing, and writes two folders of features:
`pictures`, standardised by the training videos, and `blank`, which leaves only the query and the
video's length to go by.
"""

import argparse
from pathlib import Path

import numpy as np


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations", type=Path)
    parser.add_argument("features", type=Path, help="VIDEO.npz files with image_embeddings")
    parser.add_argument("destination", type=Path)
    given = parser.parse_args()

    rows = given.annotations.read_text().splitlines()
    videos = sorted({row.split()[0] for row in rows})
    tested = {video for i, video in enumerate(videos) if i % 10 < 3}
    features = {video: np.load(given.features / f"{video}.npz")["image_embeddings"] for video in videos}
    trained = np.concatenate([features[video] for video in videos if video not in tested])
    mean, deviation = trained.mean(0), trained.std(0)
    for folder, factor in (("pictures", 1), ("blank", 0)):
        (given.destination / folder).mkdir(parents=True, exist_ok=True)
        for video, values in features.items():
            np.save(given.destination / folder / f"{video}.npy", factor * (values - mean) / deviation)
    for name, for_testing in (("train.txt", False), ("test.txt", True)):
        part = [row for row in rows if (row.split()[0] in tested) == for_testing]
        (given.destination / name).write_text("".join(f"{row}\n" for row in part))


if __name__ == "__main__":
    main()
