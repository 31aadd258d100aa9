#!/usr/bin/env python3
"""Makes english.ulaw with Piper's public-domain ljspeech voice, and spanish.ulaw with eSpeak NG.

Each file is a byte a sample at 16 kHz: sign(x) log(1 + 255 |x|) / log(256), times 127. Piper differs a
little from run to run, so run make_reference.py afterwards and copy the printed times into audio.c.
Needs espeak-ng, piper-tts, scipy and huggingface_hub.
"""

import subprocess
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from piper import PiperVoice
from scipy.signal import resample_poly

RATE, VOICE_RATE = 16000, 22050
WAV_HEADER_BYTES = 44
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
ENGLISH = ["Cut the onion into small pieces.", "Melt some butter in a pot.", "Then serve the soup."]
SPANISH = "Buenos días a todos. Hoy vamos a preparar una sopa con agua caliente."


def save(name: str, sentences: list[np.ndarray]) -> None:
    """Puts 0.4 s of silence before each sentence, and none after the last."""
    audio = np.zeros(0)
    for sentence in sentences:
        resampled = resample_poly(sentence, RATE, VOICE_RATE) * 0.8
        loud = np.flatnonzero(np.abs(resampled) > 0.02)
        start = len(audio) + RATE * 2 // 5
        audio = np.concatenate([audio, np.zeros(start - len(audio)), resampled[loud[0] : loud[-1]]])
        print(f"{name}: {start / RATE:.2f} to {len(audio) / RATE:.2f} s")
    companded = np.sign(audio) * np.log1p(255 * np.abs(audio)) / np.log(256)
    np.round(companded * 127).astype(np.int8).tofile(Path(__file__).with_name(f"{name}.ulaw"))


def make_english() -> None:
    model, config = (hf_hub_download("rhasspy/piper-voices", VOICE + suffix) for suffix in ("", ".json"))
    voice = PiperVoice.load(model, config)
    save("english", [chunk.audio_float_array for text in ENGLISH for chunk in voice.synthesize(text)])


def make_spanish() -> None:
    wav = subprocess.check_output(["espeak-ng", "-v", "es", "-s", "150", "--stdout", SPANISH])
    save("spanish", [np.frombuffer(wav, np.int16, offset=WAV_HEADER_BYTES) / 32768])


if __name__ == "__main__":
    make_english()
    make_spanish()
