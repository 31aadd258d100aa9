#!/usr/bin/env python3
"""Split the timed YouCook2 narration by recipe into train, validation and test folders.

Three recipes in ten are for testing and one in ten for validation. The retimed training set loses
every video that is in either, or in the timed training set.
"""

import argparse
import json
import shutil
from pathlib import Path

PART_OF_RECIPE = {0: "test", 3: "test", 6: "test", 8: "validation"}


def copy_part(source: Path, destination: Path, videos: set[str]) -> None:
    (destination / "narration").mkdir(parents=True, exist_ok=True)
    for video in videos:
        shutil.copyfile(source / "narration" / f"{video}.srt", destination / "narration" / f"{video}.srt")
    for labels in source.glob("*.jsonl"):
        rows = [row for row in labels.read_text().splitlines() if json.loads(row)["vid"] in videos]
        (destination / labels.name).write_text("".join(f"{row}\n" for row in rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("timed", type=Path, help="narration/, moments.jsonl, steps.jsonl and tasks.tsv")
    parser.add_argument("retimed", type=Path, help="narration/ and moments.jsonl with estimated times")
    parser.add_argument("destination", type=Path)
    given = parser.parse_args()

    header, *rows = (given.timed / "tasks.tsv").read_text().splitlines()
    recipe_of = dict(row.split("\t") for row in rows)
    recipes = sorted(set(recipe_of.values()))
    part_of = {
        video: PART_OF_RECIPE.get(recipes.index(recipe) % 10, "train") for video, recipe in recipe_of.items()
    }
    for part in ("train", "validation", "test"):
        videos = sorted(video for video in part_of if part_of[video] == part)
        copy_part(given.timed, given.destination / part, set(videos))
        lines = [header] + [f"{video}\t{recipe_of[video]}" for video in videos]
        (given.destination / part / "tasks.tsv").write_text("".join(f"{line}\n" for line in lines))
    retimed = {path.stem for path in (given.retimed / "narration").glob("*.srt")}
    copy_part(given.retimed, given.destination / "train-retimed", retimed - set(part_of))


if __name__ == "__main__":
    main()
