#!/usr/bin/env python3
"""Prepare the experiment that shows DORi learning from pictures, on CLIP features of Charades-STA.

Splits the annotations by video, and writes two folders with a feature file for each query. A step of
`blank` says only where in its video it lies. `pictures` adds a match channel, like the shipped head's:
how well the step's picture fits the query, by a ridge regression from words to pictures.
"""

import argparse
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

PARTS = ["test"] * 3 + ["validation"] + ["train"] * 6
LEAST_WORD_COUNT = 4
RIDGE = 15
WHITENING = 0.25  # 0.5 would give every direction the same variance, the noisiest too


@dataclass
class Query:
    video: str
    fold: int
    start: float
    end: float
    text: str


def read_queries(path: Path) -> list[Query]:
    rows = [
        (*head.split(), text) for head, text in (row.split("##") for row in path.read_text().splitlines())
    ]
    folds = {video: i % len(PARTS) for i, video in enumerate(sorted({row[0] for row in rows}))}
    return [Query(video, folds[video], float(start), float(end), text) for video, start, end, text in rows]


def read_pictures(folder: Path, queries: list[Query]) -> dict[str, np.ndarray]:
    """How each picture differs from its video's mean, which is mostly the room."""
    pictures = {
        video: np.load(folder / f"{video}.npz")["image_embeddings"] for video in {q.video for q in queries}
    }
    centred = {video: values - values.mean(0) for video, values in pictures.items()}
    trained = sorted({query.video for query in queries if PARTS[query.fold] == "train"})
    variances, axes = np.linalg.eigh(np.cov(np.concatenate([centred[video] for video in trained]).T))
    whitening = axes / np.abs(variances) ** WHITENING
    return {video: values @ whitening for video, values in centred.items()}


def bags_of_words(queries: list[Query], trained: np.ndarray) -> np.ndarray:
    stems = [{re.sub("(ing|es|s|e)$", "", word) for word in re.findall("[a-z]+", q.text)} for q in queries]
    counts = Counter(stem for i in np.flatnonzero(trained) for stem in stems[i])
    known = sorted(stem for stem, count in counts.items() if count >= LEAST_WORD_COUNT)
    bags = np.array([[stem in own for stem in known] + [True] for own in stems], dtype=float)
    return np.asarray(bags / np.linalg.norm(bags, axis=1, keepdims=True))


def expected_pictures(queries: list[Query], pictures: dict[str, np.ndarray]) -> np.ndarray:
    """Each fold is predicted from the other training folds, so the head learns how far to trust it."""
    folds = np.array([query.fold for query in queries])
    trained = np.array([PARTS[fold] == "train" for fold in folds])
    words = bags_of_words(queries, trained)
    shown = np.array(
        [pictures[q.video][: int(q.end) + 1][-max(1, int(q.end - q.start)) :].mean(0) for q in queries]
    )
    expected = np.zeros_like(shown)
    for fold in range(len(PARTS)):
        known = trained & (folds != fold)
        gram = words[known].T @ words[known] + RIDGE * np.eye(words.shape[1])
        expected[folds == fold] = words[folds == fold] @ np.linalg.solve(gram, words[known].T @ shown[known])
    return expected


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

    queries = read_queries(given.annotations)
    pictures = read_pictures(given.features, queries)
    rows: dict[str, list[str]] = {part: [] for part in PARTS}
    for i, (query, expected) in enumerate(zip(queries, expected_pictures(queries, pictures), strict=True)):
        name, match = f"{query.video}-{i}", pictures[query.video] @ expected
        rows[PARTS[query.fold]].append(f"{name} {query.start} {query.end}##{query.text}\n")
        for folder, channel in (("pictures", 2 * match / match.std()), ("blank", 0 * match)):
            (given.destination / folder).mkdir(parents=True, exist_ok=True)
            features = np.column_stack([positions(len(match)), channel])
            np.save(given.destination / folder / f"{name}.npy", features.astype(np.float32))
    for part, own in rows.items():
        (given.destination / f"{part}.txt").write_text("".join(own))


if __name__ == "__main__":
    main()
