#!/usr/bin/env python3
"""Convert the pickled boxes of DORi's authors into the .npz files of `svgraph train moments --boxes`.

Their annotation file names one key frame for each step, and says which classes are human.
"""

import argparse
import json
import pickle
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np

ARRAY_PARTS = {"_reconstruct", "ndarray", "dtype", "scalar", "_frombuffer"}


class ArrayUnpickler(pickle.Unpickler):
    """A pickle can run any code; these need only NumPy's arrays."""

    def find_class(self, module: str, name: str) -> Any:
        is_array_part = module.split(".")[0] == "numpy" and name in ARRAY_PARTS
        if is_array_part or (module, name) in {("_codecs", "encode"), ("__builtin__", "bytes")}:
            return super().find_class(module, name)
        raise pickle.UnpicklingError(f"it holds {module}.{name}, which is no array")


def read_frame(path: Path) -> tuple[list[int], np.ndarray]:
    try:
        with path.open("rb") as file:
            frame = ArrayUnpickler(file, encoding="latin-1").load()
        classes = [int(number) for number in frame["object_class"]]
        return classes, np.asarray(frame["features"], np.float32)[: len(classes)]
    except (pickle.UnpicklingError, EOFError, KeyError, TypeError) as error:
        sys.exit(f"{path} is not a pickle of object_class and features: {error}")


def convert(folder: Path, key_frames: list[int], human_classes: set[int], destination: Path) -> None:
    by_frame = {int(re.findall(r"\d+", path.stem)[-1]): path for path in folder.glob("*[0-9].pkl")}
    features, steps, human = [], [], []
    for step, frame in enumerate(key_frames):
        if int(frame) not in by_frame:
            sys.exit(f"{folder} has no pickle for key frame {frame}; download the boxes again")
        classes, vectors = read_frame(by_frame[int(frame)])
        features += list(vectors)
        steps += [step] * len(classes)
        human += [number in human_classes for number in classes]
    matrix = np.array(features) if features else np.zeros((0, 0), np.float32)
    np.savez(destination, features=matrix, steps=np.array(steps, np.int32), human=np.array(human, bool))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations", type=Path, help="the authors' JSON, with frame_selected and mapping")
    parser.add_argument("pickles", type=Path, help="a folder with, at any depth, a folder for each video")
    parser.add_argument("destination", type=Path)
    given = parser.parse_args()

    labels = json.loads(given.annotations.read_text())
    human_classes = {int(number) for number, kind in labels["mapping"].items() if kind["human"]}
    folders = {path.parent.name: path.parent for path in given.pickles.rglob("*.pkl")}
    given.destination.mkdir(parents=True, exist_ok=True)
    for video in sorted({row["video"] for row in labels["annotations"]}):
        if video not in folders or video not in labels["frame_selected"]:
            sys.exit(
                f"the video {video} has no key frames in {given.annotations}, or none in {given.pickles}"
            )
        target = given.destination / f"{video}.npz"
        convert(folders[video], labels["frame_selected"][video], human_classes, target)


if __name__ == "__main__":
    main()
