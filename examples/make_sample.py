#!/usr/bin/env python3
"""Makes espresso.mp4 and narration.srt. Needs ffmpeg, piper-tts, scikit-image and huggingface_hub."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from PIL import Image
from piper import PiperVoice, SynthesisConfig
from skimage import data

HERE = Path(__file__).parent
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
WIDTH, HEIGHT, FRAME_RATE = 480, 320, 15
PAUSE_SECONDS = 0.7

# A picture of scikit-image; the centre and width of the view, as shares of it; what is said.
SHOTS = [
    ("coffee", (0.5, 0.5, 1.0), "Hello, and welcome. Today we are making an espresso."),
    ("coffee", (0.48, 0.4, 0.6), "First, warm the cup with hot water."),
    ("coffee", (0.3, 0.6, 0.55), "Grind the coffee beans finely."),
    ("coffee", (0.6, 0.45, 0.7), "Put the coffee in the filter, and press it with a tamper."),
    ("clock", (0.5, 0.5, 1.0), "Turn on the machine, and brew the coffee for twenty five seconds."),
    ("coffee", (0.48, 0.35, 0.45), "Pour the espresso into the cup. Do not add cold milk."),
    ("coffee", (0.62, 0.62, 0.5), "Add some sugar, and stir it with a spoon."),
    ("chelsea", (0.5, 0.5, 1.0), "Finally, feed the cat, before she drinks your coffee."),
]


def load_voice() -> PiperVoice:
    model, config = (hf_hub_download("rhasspy/piper-voices", VOICE + suffix) for suffix in ("", ".json"))
    return PiperVoice.load(model, config)


def speak(voice: PiperVoice, text: str) -> np.ndarray:
    """The sentences, each followed by a short silence."""
    gap = np.zeros(voice.config.sample_rate // 4, np.int16)
    chunks = voice.synthesize(text, SynthesisConfig(length_scale=1.1))
    return np.concatenate([part for chunk in chunks for part in (chunk.audio_int16_array, gap)])


def film(name: str, view: tuple[float, float, float], frame_count: int) -> bytes:
    """RGB frames that close in slowly on the view."""
    picture = Image.fromarray(getattr(data, name)()).convert("RGB")
    x, y = view[0] * picture.width, view[1] * picture.height
    frames = []
    for zoom in np.linspace(0.99, 0.9, frame_count):
        half = view[2] * picture.width * zoom / 2
        box = (x - half, y - half * HEIGHT / WIDTH, x + half, y + half * HEIGHT / WIDTH)
        frames.append(picture.resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC, box).tobytes())
    return b"".join(frames)


def timestamp(seconds: float) -> str:
    return f"00:{int(seconds // 60):02}:{seconds % 60:06.3f}".replace(".", ",")


def encode(frames: bytes, samples: np.ndarray, rate: int) -> None:
    with tempfile.NamedTemporaryFile() as sound:
        samples.tofile(sound.name)
        command = (
            f"ffmpeg -v error -y -f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -r {FRAME_RATE} -i - "
            f"-f s16le -ar {rate} -ac 1 -i {sound.name} -c:v libx264 -crf 28 -g 60 -pix_fmt yuv420p "
            "-c:a aac -b:a 48k -movflags +faststart espresso.mp4"
        )
        subprocess.run(command.split(), input=frames, cwd=HERE, check=True)


def main() -> None:
    voice = load_voice()
    rate = voice.config.sample_rate
    frame_samples = rate // FRAME_RATE
    lead_in = int(PAUSE_SECONDS / 2 * rate)
    frames, sounds, cues, start = [], [], [], 0.0
    for number, (picture, view, text) in enumerate(SHOTS, 1):
        speech = speak(voice, text)
        frame_count = (len(speech) + 2 * lead_in) // frame_samples
        sounds.append(np.pad(speech, (lead_in, frame_count * frame_samples - lead_in - len(speech))))
        frames.append(film(picture, view, frame_count))
        first, last = start + lead_in / rate, start + (lead_in + len(speech)) / rate
        cues.append(f"{number}\n{timestamp(first)} --> {timestamp(last)}\n{text}\n")
        start += frame_count / FRAME_RATE
    encode(b"".join(frames), np.concatenate(sounds), rate)
    (HERE / "narration.srt").write_text("\n".join(cues))


if __name__ == "__main__":
    main()
