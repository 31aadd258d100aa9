#!/usr/bin/env python3
"""Measure the elements on live input.

With videos: play each in real time at 720p30, with every track and one query. Print how long after
its end each sentence and its steps are posted, and how well the steps agree with those from the file.

With --replay: the same for the audio alone, on the clock of bench/replay.c, which takes a third of
the time and so gives more steps. Also print how well the file agrees with itself if it starts later.

With --hours: stream that much in about a minute and a half, and print the memory in use each hour.
Captions stand in for Whisper, and pictures are dropped as under any overload.
"""

import argparse
import json
import math
import os
import re
import shlex
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
ENVIRONMENT = os.environ | {"GST_PLUGIN_PATH": str(ROOT / "build" / "gst-plugin")}
SINK = 'svgsink name=s cache=false query="add the salt" location=-'
WORDS = re.compile(r"svgraph-words.* stream-time=\(guint64\)(\d+).* duration=\(guint64\)(\d+)")
SAME_TIME = 2.0
SHIFT_MS = 130

Result = dict[str, Any]


@dataclass
class Hearing:
    """Each sentence and step has the stream time at which it was "posted"."""

    sentences: list[Result] = field(default_factory=list)
    steps: list[Result] = field(default_factory=list)

    def add(self, result: Result, posted: float) -> None:
        (self.steps if result["type"] == "step" else self.sentences).append(result | {"posted": posted})

    def step_delays(self) -> list[float]:
        return [
            step["posted"] - max(s["end"] for s in self.sentences if s["start"] <= step["start"])
            for step in self.steps
        ]


def launch(line: str, stdin: Any = None) -> "subprocess.Popen[str]":
    command = ["gst-launch-1.0", *shlex.split(line)]
    return subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT)


def step_in(line: str) -> Result | None:
    start = line.find('{"type":"step"')
    return json.loads(line[start:]) if start >= 0 else None


def play(line: str) -> Hearing:
    child = launch(f"-m {line}")
    assert child.stdout
    hearing, began, drops = Hearing(), 0.0, 0
    for message in child.stdout:
        drops += "(qos)" in message and "svgencode" in message
        if "New clock" in message and not began:
            began = time.monotonic()
        elif words := WORDS.search(message):
            start, length = int(words[1]) / 1e9, int(words[2]) / 1e9
            sentence = {"type": "words", "start": round(start, 3), "end": start + length}
            hearing.add(sentence, time.monotonic() - began)
        elif step := step_in(message):
            hearing.add(step, time.monotonic() - began)
    if child.wait():
        raise SystemExit(f"the pipeline failed: {line}")
    if drops:
        print(f"{drops} frames or pieces of audio were dropped")
    return hearing


def convert(source: Path, options: str, target: Path) -> Path:
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", source, *options.split(), target], check=True)
    return target


def replay(mode: str, videos: list[Path], folder: Path, delay_ms: int = 0) -> list[Hearing]:
    options = f"-vn -af adelay={delay_ms}:all=1 -ac 1 -ar 16000 -f f32le"
    hearings = {
        str(convert(video, options, folder / f"{i}.f32")): Hearing() for i, video in enumerate(videos)
    }
    output = subprocess.check_output([str(ROOT / "build" / "bench" / "replay"), mode, *hearings], text=True)
    for line in output.splitlines():
        posted, text = line.split(" ", 1)
        result = json.loads(text)
        hearings[result["input"]].add(result, float(posted))
    return list(hearings.values())


def count_matches(steps: list[Result], others: list[Result], fields: list[str]) -> int:
    left = list(others)
    for step in steps:
        for other in left:
            near = abs(other["start"] - step["start"]) <= SAME_TIME
            if near and all(other[name] == step[name] for name in fields):
                left.remove(other)
                break
    return len(others) - len(left)


def print_agreement(title: str, hearings: list[Hearing], whole: list[Hearing]) -> None:
    counts = [sum(len(hearing.steps) for hearing in side) for side in (hearings, whole)]
    verbs, things = (
        sum(count_matches(a.steps, b.steps, fields) for a, b in zip(hearings, whole, strict=True))
        for fields in (["verb"], ["verb", "objects"])
    )
    total = max(sum(counts), 1)
    print(
        f"{title}: {counts[0]} steps against the file's {counts[1]}; F1 within {SAME_TIME:.0f} s "
        f"{2 * verbs / total:.2f} by verb, {2 * things / total:.2f} by verb and objects"
    )


def print_delays(title: str, delays: list[float]) -> None:
    if delays:
        median, late = (sorted(delays)[math.ceil(share * len(delays)) - 1] for share in (0.5, 0.95))
        print(f"{len(delays)} {title}: median {median:.2f} s, 95th percentile {late:.2f} s")


def report(live: list[Hearing], whole: list[Hearing]) -> None:
    print_delays("steps, after their sentence's end", [d for h in live for d in h.step_delays()])
    print_delays("sentences, after their end", [s["posted"] - s["end"] for h in live for s in h.sentences])
    print_agreement("live", live, whole)


def measure_in_real_time(videos: list[Path], folder: Path) -> None:
    live, whole = [], []
    for video in videos:
        encoding = "-vf scale=1280:720,fps=30 -c:v libx264 -preset ultrafast -c:a aac -b:a 192k"
        source = f"filesrc location={convert(video, encoding, folder / 'camera.mp4')}"
        whole.append(play(f"{source} ! decodebin3 : {SINK}"))
        live.append(
            play(
                f"{source} ! qtdemux name=d {SINK} "
                "d.video_0 ! queue ! avdec_h264 ! clocksync ! s.video_0 "
                "d.audio_0 ! queue ! avdec_aac ! clocksync ! s.audio_0"
            )
        )
    report(live, whole)


def measure_replay(videos: list[Path], folder: Path) -> None:
    subprocess.run(["ninja", "--quiet", "-C", ROOT / "build", "bench/replay"], check=True)
    whole = replay("file", videos, folder)
    report(replay("live", videos, folder), whole)
    print_agreement(f"the file, {SHIFT_MS} ms later", replay("file", videos, folder, SHIFT_MS), whole)


def write_captions(path: Path, seconds: int) -> None:
    cues = (ROOT / "examples" / "narration.srt").read_text().strip().split("\n\n")
    with path.open("w") as file:
        for number, start in enumerate(range(0, seconds - 5, 5)):
            clock = [time.strftime("%H:%M:%S,000", time.gmtime(t)) for t in (start, start + 4)]
            text = cues[number % len(cues)].split("\n", 2)[2]
            file.write(f"{number + 1}\n{clock[0]} --> {clock[1]}\n{text}\n\n")


def measure_memory(hours: int, speed: int, folder: Path) -> None:
    write_captions(folder / "captions.srt", 3600 * hours)
    source = (
        f"ffmpeg -v error -f lavfi -i testsrc2=320x180:r=0.1 -readrate {speed} -f lavfi "
        f"-i sine=r=16000:samples_per_frame=8000 -i {folder}/captions.srt -t {3600 * hours} "
        "-map 0 -map 1 -map 2 -c:v mjpeg -c:a pcm_s16le -c:s copy -max_interleave_delta 0 -f matroska -"
    )
    with subprocess.Popen(source.split(), stdout=subprocess.PIPE) as stream:
        child = launch(f"-q fdsrc ! decodebin : {SINK} live=true", stream.stdout)
        assert child.stdout
        hour = 1
        for line in child.stdout:
            if (step := step_in(line)) and step["start"] > 3600 * hour - 60:
                resident = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text())
                assert resident
                print(f"hour {hour}: {int(resident[1]) / 1024:.0f} MB, {step['id']} steps", flush=True)
                hour += 1
        child.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="*", type=Path)
    parser.add_argument("--replay", action="store_true")
    parser.add_argument("--hours", type=int, choices=range(1, 24), metavar="N")
    parser.add_argument("--speed", type=int, default=300, help="times real time, with --hours")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.videos:
            measure = measure_replay if arguments.replay else measure_in_real_time
            measure(arguments.videos, Path(folder))
        if arguments.hours:
            measure_memory(arguments.hours, arguments.speed, Path(folder))


if __name__ == "__main__":
    main()
