#!/usr/bin/env python3
"""Runs the Fashion-MNIST test images through the RTL of fashion.onnx, and prints the accuracy.

usage: accuracy.py DATASET_FOLDER [WEIR_OPTION...]
"""

import gzip
import subprocess
import sys
import tempfile
from pathlib import Path


def main(dataset: Path, options: list[str]) -> None:
    pixels = gzip.decompress((dataset / "t10k-images-idx3-ubyte.gz").read_bytes())[16:]
    labels = gzip.decompress((dataset / "t10k-labels-idx1-ubyte.gz").read_bytes())[8:]
    with tempfile.TemporaryDirectory() as folder:
        images, scores = Path(folder, "images.txt"), Path(folder, "scores.csv")
        images.write_text(" ".join(map(str, pixels)))
        model = Path(__file__).with_name("fashion.onnx")
        files = [f"--set=image={images}", f"--save=scores={scores}"]
        subprocess.run(["weir", "verify", str(model), *files, *options], check=True)
        rows = [list(map(float, line.split(","))) for line in scores.read_text().splitlines()]
    right = sum(row.index(max(row)) == label for row, label in zip(rows, labels))
    print(f"accuracy {right / len(labels):.2%}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:])
