#!/usr/bin/env python3
"""Assemble MSR-VTT stills and captions into sets for `svgraph train pictures` and `train moments`.

Each source video becomes a few seconds of a slideshow, and its captions the queries for them:

  stills/      most videos, for the picture projection
  slides/      other videos, for the head, which must meet pictures that the projection has not seen;
               further captions narrate them
  validation/  silent shows of about five minutes
  captions/    narration alone, from videos without stills: paraphrases on any subject

Videos without stills are taken only from MSR-VTT's training part, which holds no test clip.
"""

import argparse
import json
import random
import subprocess
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from moments_narration import Cue, Moment, Video, content_words, speak, write_moments, write_set

SECONDS_PER_STILL = 2
VALIDATION_VIDEOS = 200
HEAD_VIDEOS = 800
MAX_CAPTION_WORDS = 60
CAPTION_VIDEOS = 1500
PEOPLE = {
    "man", "woman", "person", "people", "someone", "guy", "lady", "there", "video", "clip", "shown", "about",
    "his", "her",
}  # fmt: skip
BRIEF_QUESTIONS = [
    "{}", "{}", "{}", "where is the {}", "when do they talk about {}?", "what about {}", "how do I do {}",
]  # fmt: skip


@dataclass
class Clip:
    category: int
    for_training: bool
    captions: list[str] = field(default_factory=list)
    pairs: list[Path] = field(default_factory=list)  # each holds two frames side by side


def read_clips(captions: Path, frames: Path) -> list[Clip]:
    clips: dict[str, Clip] = {}
    for path in sorted(captions.glob("*.zip")):
        with zipfile.ZipFile(path) as archive:
            name = next(name for name in archive.namelist() if name.endswith("videodatainfo.json"))
            info = json.loads(archive.read(name))
        for video in info["videos"]:
            clips[video["video_id"]] = Clip(video["category"], video["split"] != "test")
        for row in info["sentences"]:
            is_new = row["caption"] not in clips[row["video_id"]].captions
            if is_new and len(row["caption"].split()) <= MAX_CAPTION_WORDS:
                clips[row["video_id"]].captions.append(row["caption"])
    pairs = defaultdict(list)
    for path in sorted(frames.rglob("*.jpg")):
        pairs[path.name.split("-")[0]].append(path)
    for name, clip in clips.items():
        clip.pairs = pairs[name]
    return list(clips.values())


def pick_stills(pairs: list[Path], most: int) -> list[Path]:
    """An even number of them, since a show takes the left and the right frame in turn."""
    count = min(most, 2 * len(pairs))
    return [pairs[i * len(pairs) // count] for i in range(count)]


def write_show(path: Path, stills: list[Path]) -> None:
    """A show that an interrupted run has finished is kept."""
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.parent.with_name(path.name)
    source = ["-f", "image2pipe", "-framerate", f"1/{SECONDS_PER_STILL}", "-c:v", "mjpeg", "-i", "-"]
    coding = ["-vf", "scale=640:240,crop=320:240:'mod(n,2)*320':0", "-pix_fmt", "yuv420p", "-crf", "16"]
    command = ["ffmpeg", "-v", "error", "-y", *source, *coding, "-preset", "ultrafast", str(partial)]
    subprocess.run(command, input=b"".join(still.read_bytes() for still in stills), check=True)
    partial.rename(path)


def narrate(captions: list[str], start: float, end: float, draw: random.Random) -> list[Cue]:
    cues: list[Cue] = []
    for caption in captions:
        cue = speak(f"{caption}.", cues[-1].end + draw.uniform(0.1, 1) if cues else start, draw.uniform(2, 3))
        if cue.end > end:
            break
        cues.append(cue)
    return cues


def make_shows(
    folder: Path, groups: list[list[Clip]], stills: int, queries: int, draw: random.Random | None = None
) -> None:
    """With `draw`, the captions that are not queries narrate the show. captions.jsonl has them all."""
    videos, captioned = [], []
    for number, group in enumerate(groups):
        video, shown = Video(f"{folder.name}{number:02}"), list[Path]()
        captioned.append(Video(video.name))
        for clip in group:
            start = len(shown) * SECONDS_PER_STILL
            shown += pick_stills(clip.pairs, stills)
            end = len(shown) * SECONDS_PER_STILL
            video.moments += [Moment(caption, [(start, end)]) for caption in clip.captions[:queries]]
            captioned[-1].moments += [Moment(caption, [(start, end)]) for caption in clip.captions]
            if draw:
                video.cues += narrate(clip.captions[queries:], start + draw.uniform(0, 1), end, draw)
        write_show(folder / "media" / f"{video.name}.mp4", shown)
        videos.append(video)
    write_set(folder, videos)
    write_moments(folder / "captions.jsonl", captioned)


def make_narration(name: str, group: list[Clip], draw: random.Random) -> Video:
    video, pace, time = Video(name), draw.uniform(2, 3.2), draw.uniform(0, 2)
    most, pause = draw.choice([1, 2, 3]), draw.choice([0.3, 1, 3])
    repeated = draw.choice(group)
    order = group + [repeated] * draw.choice([0, 1, 2])
    draw.shuffle(order)
    spans = defaultdict(list)
    for clip in order:
        start = time
        for caption in draw.sample(clip.captions[1:], draw.randint(1, most)):
            video.cues.append(speak(f"{caption}.", time, pace))
            time = video.cues[-1].end + draw.uniform(0, 0.3)
        spans[clip.captions[0]].append((start, video.cues[-1].end))
        time += draw.uniform(0, pause)
    video.moments = [Moment(query, windows) for query, windows in spans.items()]
    return video


def shorten(moment: Moment, draw: random.Random) -> Moment:
    """Short queries too must be found when the narration has other words for them."""
    words = [word for word in content_words(moment.query) if word not in PEOPLE] or moment.query.split()
    kept = words[-draw.randint(1, 3) :]
    return Moment(
        draw.choice(BRIEF_QUESTIONS).format(" the ".join(kept) if len(kept) == 2 else " ".join(kept)),
        moment.spans,
    )


def in_groups(clips: list[Clip], size: int) -> list[list[Clip]]:
    return [clips[first : first + size] for first in range(0, len(clips), size)]


def half_by_subject(clips: list[Clip]) -> list[Clip]:
    """A real video keeps to one subject, which makes its moments harder to tell apart."""
    half = len(clips) // 2
    return sorted(clips[:half], key=lambda clip: clip.category) + clips[half:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("captions", type=Path, help="the folder of MSR-VTT's zipped captions")
    parser.add_argument("frames", type=Path, help="the folder of pairs of frames")
    parser.add_argument("destination", type=Path)
    given = parser.parse_args()

    draw = random.Random(0)
    clips = read_clips(given.captions, given.frames)
    draw.shuffle(clips)
    for clip in clips:
        draw.shuffle(clip.captions)
    pictured = sorted((clip for clip in clips if clip.pairs), key=lambda clip: len(clip.pairs) < 3)
    validation, pictured = pictured[:VALIDATION_VIDEOS], pictured[VALIDATION_VIDEOS:]
    make_shows(given.destination / "validation", in_groups(validation, 25), stills=10, queries=3)
    slides = half_by_subject(pictured[:HEAD_VIDEOS])
    make_shows(given.destination / "slides", in_groups(slides, 50), stills=10, queries=6, draw=draw)
    make_shows(given.destination / "stills", in_groups(pictured[HEAD_VIDEOS:], 200), stills=4, queries=20)

    spoken = [clip for clip in clips if clip.for_training and not clip.pairs and len(clip.captions) > 4]
    groups = in_groups(half_by_subject(spoken[:CAPTION_VIDEOS]), 10)
    videos = [make_narration(f"captions{number:03}", group, draw) for number, group in enumerate(groups)]
    write_set(given.destination / "captions", videos)
    brief = [Video(video.name, [], [shorten(moment, draw) for moment in video.moments]) for video in videos]
    write_moments(given.destination / "captions" / "brief.jsonl", brief)


if __name__ == "__main__":
    main()
