#!/usr/bin/env python3
"""Writes reference.safetensors: what Hugging Face transformers makes of some texts with MiniLM."""

from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import AutoModel, AutoTokenizer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ENCODED = [
    "Chop the onion finely, then sauté it.",
    "Don't push faster than 100-120 compressions a minute!",
    "salt",
]
ONLY_TOKENIZED = [
    "  Crème BRÛLÉE\twith\nİstanbul's ẞ and ΟΔΟΣ ",
    "切洋葱 たまねぎを切る。 양파를 썰다 Нарежьте лук",
    "“quoted” — it’s ½ cup… €5 $3.50 a_b <i>x</i> 2<3 350°F",
    "zero\u200bwidth soft\u00adhyphen no\u00a0break bell\x07 lost\ufffdchar e\u0301 \u2003wide",
    "🧅 onion🔪 antidisestablishmentarianism " + "a" * 100 + " " + "b" * 101,
]


@torch.no_grad()
def main() -> None:
    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL)
    tensors, texts = {}, {}
    for index, text in enumerate(ENCODED + ONLY_TOKENIZED):
        texts[f"text.{index}"] = text
        tensors[f"ids.{index}"] = torch.tensor(tokenizer(text, add_special_tokens=False).input_ids).int()
    for index, text in enumerate(ENCODED):
        batch = tokenizer(text.split(), is_split_into_words=True, return_tensors="pt")
        states = model(**batch).last_hidden_state[0]
        pieces = list(zip(batch.word_ids(), batch.tokens(), strict=True))
        rows = [
            states[torch.tensor([owner == word and piece[-1].isalnum() for owner, piece in pieces])].mean(0)
            for word in range(len(text.split()))
        ]
        whole = torch.nn.functional.normalize(states.mean(0), dim=0)
        tensors[f"vectors.{index}"] = torch.stack([*rows, whole]).half()
    save_file(tensors, Path(__file__).with_name("reference.safetensors"), texts)


if __name__ == "__main__":
    main()
