#!/usr/bin/env python3
"""Makes english.ulaw and spanish.ulaw with Piper's public-domain ljspeech voice.

Each file is a byte a sample at 16 kHz: sign(x) log(1 + 255 |x|) / log(256), times 127. The voice differs
a little from run to run, so run make_reference.py afterwards and copy the printed times into audio.c.
Needs piper-tts, scipy and huggingface_hub.
"""

from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from piper import PiperVoice
from scipy.signal import resample_poly

RATE = 16000
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
TEXTS = {
    ("english", "en-us"): ["Cut the onion into small pieces.", "Melt some butter in a pot.", "Then serve the soup."],
    ("spanish", "es"): ["Buenos días a todos. Hoy vamos a preparar una sopa con agua caliente y un poco de sal."],
}


def speak(voice: PiperVoice, sentence: str) -> np.ndarray:
    """Without the silence around it."""
    audio = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(sentence)])
    audio = resample_poly(audio, RATE, voice.config.sample_rate) * 0.8
    loud = np.flatnonzero(np.abs(audio) > 0.02)
    return audio[loud[0] : loud[-1]]


def main() -> None:
    model, config = (hf_hub_download("rhasspy/piper-voices", VOICE + suffix) for suffix in ("", ".json"))
    voice = PiperVoice.load(model, config)
    for (name, accent), sentences in TEXTS.items():
        voice.config.espeak_voice = accent
        audio = np.zeros(0)
        for sentence in sentences:
            start = len(audio) + RATE * 2 // 5
            audio = np.concatenate([audio, np.zeros(start - len(audio)), speak(voice, sentence)])
            print(f"{start / RATE:.2f} {len(audio) / RATE:.2f} {sentence}")
        companded = np.sign(audio) * np.log1p(255 * np.abs(audio)) / np.log(256)
        np.round(companded * 127).astype(np.int8).tofile(Path(__file__).with_name(f"{name}.ulaw"))


if __name__ == "__main__":
    main()
