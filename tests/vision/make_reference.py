#!/usr/bin/env python3
"""Write reference.safetensors: two pictures, and what transformers makes of them.

Needs torch, transformers, timm and scikit-image, whose sample pictures these are: "coffee" by
Rachel Michetti (CC0) and "astronaut" by NASA (public domain).
"""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import save_file
from skimage import data
from transformers import DetrForObjectDetection, Dinov2Model

HERE = Path(__file__).parent
MEANS, DEVIATIONS = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
PICTURES = {"coffee": (data.coffee(), 252), "astronaut": (data.astronaut(), 168)}


def standardised(pixels: np.ndarray) -> torch.Tensor:
    return ((torch.tensor(pixels) / 255 - MEANS) / DEVIATIONS).permute(2, 0, 1)[None]


def main() -> None:
    dino = Dinov2Model.from_pretrained("facebook/dinov2-small").eval()
    detr = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50").eval()
    tensors = {}
    for name, (original, width) in PICTURES.items():
        pixels = np.asarray(Image.fromarray(original).resize((width, 168), Image.Resampling.LANCZOS))
        tensors[f"{name}.pixels"] = torch.tensor(pixels)
        tokens = dino(standardised(pixels)).last_hidden_state[0]
        tensors[f"{name}.vector"] = torch.cat([tokens[0], tokens[1:].mean(0)])
        tensors[f"{name}.patches"] = tokens[1::16].half()

        # Repeating pixels is the one way to enlarge that the test can copy exactly.
        enlarged = pixels[:160, : 160 * width // 168].repeat(2, axis=0).repeat(2, axis=1)
        found = detr(standardised(enlarged))
        scores, labels = found.logits[0].softmax(-1)[:, :-1].max(-1)
        confident = (scores > 0.5).nonzero()[:, 0]
        tensors[f"{name}.queries"] = confident
        tensors[f"{name}.states"] = found.last_hidden_state[0, confident]
        tensors[f"{name}.boxes"] = found.pred_boxes[0, confident]
        print(name, [(detr.config.id2label[int(labels[i])], round(float(scores[i]), 2)) for i in confident])
    save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, HERE / "reference.safetensors")


if __name__ == "__main__":
    with torch.no_grad():
        main()
