#!/usr/bin/env python3
"""Write arrays.npz beside this file: one matrix in each of the forms in which NumPy saves it."""

from pathlib import Path

import numpy as np

matrix = np.array([[1, -2, 3], [4, 5, -6]])
np.savez_compressed(
    Path(__file__).with_name("arrays.npz"),
    features=matrix.astype(np.float32).reshape(2, 1, 1, 3),
    half=matrix.astype(np.float16),
    big_endian=matrix.astype(">f8"),
    by_column=np.asfortranarray(matrix.astype(np.int64)),
    small=matrix.astype(np.int8),
    flags=np.array([True, False]),
    note=np.array("not a number"),
)
