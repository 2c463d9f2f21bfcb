"""Times the encoder on the CPU, beside sentence-transformers and ONNX Runtime.

    python benchmarks/encoding.py comments.csv --peer-python PEER_VENV/bin/python

The peers need `pip install sentence-transformers onnxruntime onnx` in an environment of their own.
Loading and a warm-up are not timed. The peers cut texts at the model's window and Tamis reads them
whole, so compare on short texts.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import torch

DEFAULT = "sentence-transformers, default"


def rate(
    encode: Callable[[list[str]], Any], texts: list[str], options: argparse.Namespace
) -> float:
    clock = time.process_time if options.cpu else time.perf_counter
    encode(texts[:64])
    seconds = []
    for _ in range(options.repeats):
        start = clock()
        encode(texts)
        seconds.append(clock() - start)
    return len(texts) / median(seconds)


def peer_rates(texts: list[str], options: argparse.Namespace) -> dict[str, float]:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(options.model, device="cpu")
    rates = {DEFAULT: rate(model.encode, texts, options)}
    with tempfile.TemporaryDirectory() as folder:
        rates |= onnx_rates(model, Path(folder), texts, options)
    precision = "fp32"
    if torch.cpu._is_avx512_bf16_supported():
        model, precision = model.bfloat16(), "bf16"
    for size in (16, 32, 64):
        name = f"sentence-transformers, {precision}, batches of {size}"
        rates[name] = rate(partial(model.encode, batch_size=size), texts, options)
    return rates


class _States(torch.nn.Module):
    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.network(input_ids=ids, attention_mask=mask).last_hidden_state


def onnx_rates(
    model: Any, folder: Path, texts: list[str], options: argparse.Namespace
) -> dict[str, float]:
    """The same network, exported, on batches of 16 that are sorted by their number of tokens."""
    from onnxruntime import InferenceSession
    from onnxruntime.quantization import quantize_dynamic

    names, tokenizer = ["ids", "mask"], model.tokenizer
    sample = tokenizer(texts[:2], padding=True, return_tensors="pt")
    torch.onnx.export(
        _States(model[0].auto_model).eval(),
        (sample.input_ids, sample.attention_mask),
        folder / "fp32",
        input_names=names,
        dynamic_axes={name: {0: "texts", 1: "tokens"} for name in names},
        dynamo=False,
    )
    quantize_dynamic(folder / "fp32", folder / "int8", ["MatMul"], per_channel=True)

    def encode(session: Any, texts: list[str]) -> Any:
        ids = tokenizer(texts, truncation=True).input_ids
        order, sums = np.argsort(list(map(len, ids))), []
        for batch in np.array_split(order, -(-len(ids) // 16)):
            padded = tokenizer.pad({"input_ids": [ids[i] for i in batch]}, return_tensors="np")
            mask = padded["attention_mask"]
            [states] = session.run(None, {"ids": padded["input_ids"], "mask": mask})
            sums.append(np.einsum("btw,bt->bw", states, mask.astype(np.float32)))
        return torch.from_numpy(np.concatenate(sums)[np.argsort(order)])

    rates, exact = {}, model.encode(texts[:256], convert_to_tensor=True)
    for precision in ("fp32", "int8"):
        run = partial(encode, InferenceSession(folder / precision))
        cosine = torch.cosine_similarity(exact, run(texts[:256])).min()
        rates[f"ONNX Runtime, {precision}, lowest cosine {cosine:.4f}"] = rate(run, texts, options)
    return rates


def tamis_rates(texts: list[str], options: argparse.Namespace) -> dict[str, float]:
    from tamis.learning.task import Task
    from tamis_workers.neural.device import fast_dtype
    from tamis_workers.neural.encoder import TransformerEncoder

    task, cpu = Task("class", "classification"), torch.device("cpu")
    rates, vectors = {}, []
    for dtype in dict.fromkeys([torch.float32, fast_dtype(cpu)]):
        encoder = TransformerEncoder(options.model, task, cpu, dtype)
        rates[f"Tamis, {str(dtype).removeprefix('torch.')}"] = rate(encoder.encode, texts, options)
        vectors.append(torch.from_numpy(encoder.encode(texts[:256]).embedding.astype(np.float32)))
    print(f"Lowest cosine to fp32: {torch.cosine_similarity(vectors[0], vectors[-1]).min():.5f}")
    return rates


def main() -> None:
    parser = argparse.ArgumentParser(description="Times the encoder beside sentence-transformers.")
    parser.add_argument("file", type=Path, help="a UTF-8 CSV file with a column named text")
    parser.add_argument("--peer-python", help="an interpreter that has sentence-transformers")
    parser.add_argument("--texts", type=int, default=1000, help="how many distinct texts to read")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cpu", action="store_true", help="count processor time")
    parser.add_argument(
        "--model", default="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    )
    parser.add_argument("--as-peer", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    with options.file.open(encoding="utf-8-sig", newline="") as file:
        distinct = dict.fromkeys(row["text"] for row in csv.DictReader(file))
    texts = list(islice(distinct, options.texts))
    if options.as_peer:
        print(json.dumps(peer_rates(texts, options)))
        return

    print(f"{len(texts):,} texts, {torch.get_num_threads()} threads")
    rates = tamis_rates(texts, options)
    if options.peer_python:
        command = [options.peer_python, __file__, *sys.argv[1:], "--as-peer"]
        environment = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1"}
        output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
        rates |= json.loads(output.stdout.splitlines()[-1])
    for name, speed in rates.items():
        ratio = f"{speed / rates[DEFAULT]:7.2f}×" if DEFAULT in rates else ""
        print(f"{name:<45}{speed:8.1f} texts/s{ratio}")


if __name__ == "__main__":
    main()
