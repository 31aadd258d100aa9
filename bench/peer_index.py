#!/usr/bin/env python3
"""The script that svgraph is measured against: the same encoders on their fastest Python runtimes.

PyAV decodes, ONNX Runtime runs DINOv2, DETR and MiniLM in int8, and faster-whisper transcribes in
int8 batches. It takes a frame every 2 s, and prints the seconds of each stage as JSON.
"""

import argparse
import json
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
import onnxruntime
from faster_whisper import BatchedInferencePipeline, WhisperModel, decode_audio
from tokenizers import Tokenizer

DINO_SIZE, DETR_SIZE = (294, 168), (568, 320)
SLICE_SECONDS = 2
MEANS = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None] * 255
DEVIATIONS = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None] * 255
CORES = len(os.sched_getaffinity(0))

seconds: dict[str, float] = defaultdict(float)


@contextmanager
def stage(name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[name] += time.perf_counter() - start


def sampled_frames(video: Path) -> Iterator[av.VideoFrame]:
    with av.open(str(video)) as container:
        if not container.streams.video:
            return
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        stream.codec_context.skip_frame = "NONREF"
        due = 0.0
        for frame in container.decode(stream):
            if frame.time >= due:
                due += SLICE_SECONDS
                yield frame


def standardised(frame: av.VideoFrame, size: tuple[int, int]) -> np.ndarray:
    pixels = frame.to_ndarray(width=size[0], height=size[1], format="rgb24").transpose(2, 0, 1)
    return ((np.ascontiguousarray(pixels) - MEANS) / DEVIATIONS)[None]


def session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORES
    # Idle sessions must not spin on the cores that the next stage needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(path, options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="the folder that peer_export.py wrote")
    parser.add_argument("output", type=Path, help="a folder for the features")
    parser.add_argument("videos", type=Path, nargs="+")
    given = parser.parse_args()

    with stage("load"):
        dino, detr, text = (session(given.models / f"{name}.onnx") for name in ("dino", "detr", "text"))
        tokenizer = Tokenizer.from_file(str(given.models / "tokenizer.json"))
        tokenizer.no_padding()
        model = WhisperModel(str(given.models / "whisper"), compute_type="int8", cpu_threads=CORES)
        whisper = BatchedInferencePipeline(model)

    for video in given.videos:
        with stage("decode"):
            inputs = [(standardised(f, DINO_SIZE), standardised(f, DETR_SIZE)) for f in sampled_frames(video)]
            audio = decode_audio(str(video))
        with stage("picture"):
            pictures = [dino.run(None, {"x": small})[0][0].mean(0) for small, _ in inputs]
        with stage("objects"):
            boxes = [detr.run(None, {"x": large})[2][0] for _, large in inputs]
        with stage("speech"):
            segments, _ = whisper.transcribe(audio, beam_size=1, batch_size=8, without_timestamps=False)
            sentences = [segment.text for segment in segments]
        with stage("text"):
            words = [text.run(None, {"x": np.array([tokenizer.encode(s).ids])})[0][0] for s in sentences]
        np.savez(given.output / video.stem, *words, pictures=pictures, boxes=boxes, sentences=sentences)
        seconds["frames"] += len(inputs)
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
