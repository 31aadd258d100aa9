#!/usr/bin/env python3
"""Writes reference.safetensors: what Hugging Face transformers makes of english.ulaw with Whisper base."""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from transformers import WhisperForConditionalGeneration, WhisperProcessor

HERE = Path(__file__).parent
MODEL = "openai/whisper-base"
# As in parity.c: every so-many-th frame, encoder row and token's score is kept.
FRAME_STRIDE, ROW_STRIDE, TOKEN_STRIDE = 10, 50, 200


@torch.no_grad()
def main() -> None:
    companded = np.fromfile(HERE / "english.ulaw", np.int8) / 127
    audio = np.sign(companded) * (256 ** np.abs(companded) - 1) / 255
    processor = WhisperProcessor.from_pretrained(MODEL)
    model = WhisperForConditionalGeneration.from_pretrained(MODEL)

    features = processor(audio, sampling_rate=16000, return_tensors="pt").input_features
    tokens = model.generate(
        features,
        language="en",
        task="transcribe",
        return_timestamps=True,
        return_dict_in_generate=True,
        force_unique_generate_call=True,
    ).sequences[0]
    output = model(features, decoder_input_ids=tokens[None, :-1])
    pieces = processor.tokenizer("Sauté «crème», 切洋葱 ½\tcup\n", add_special_tokens=False).input_ids
    tensors = {
        "features": features[0].T[: len(audio) // 160 : FRAME_STRIDE],
        "encoded": output.encoder_last_hidden_state[0, ::ROW_STRIDE].half(),
        "tokens": tokens.int(),
        "scores": output.logits[0].log_softmax(-1)[:, ::TOKEN_STRIDE],
        "pieces": torch.tensor(pieces).int(),
    }
    text = {"pieces": processor.tokenizer.decode(pieces)}
    save_file(
        {name: value.contiguous() for name, value in tensors.items()}, HERE / "reference.safetensors", text
    )
    print(tokens, processor.decode(tokens, decode_with_timestamps=True))


if __name__ == "__main__":
    main()
