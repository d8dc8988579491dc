"""BERT+LSTM on each path against `transformers` in fp32, on COLD's test posts, in one run.

    python benchmarks/fast_path.py CORPORA

elek is timed through `Moderator.score`, from text to verdict, with the cascade and the cache off,
so its time includes SVM-RF. `transformers` runs the same encoder alone, on the same normalised
texts and threads, in sorted batches of whichever size suits it best.
"""

import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from elek import Moderator
from elek.models.bundle import DEFAULT, Bundle
from elek.models.normalise import normalise
from elek.trainer.corpora import catalogue
from elek.trainer.devices import best_device, has_bf16, has_int8

BATCH_SIZES = (8, 16, 32, 64, 128)


def timed(run: Callable[[Sequence[str]], Any], texts: Sequence[str]) -> tuple[float, Any]:
    """Posts a second after a warm-up, and the result."""
    run(texts[:64])
    started = time.perf_counter()
    result = run(texts)
    return len(texts) / (time.perf_counter() - started), result


def peer(texts: Sequence[str], device: torch.device) -> tuple[float, int]:
    """Its speed, and the batch size that gave it."""
    pinned = Bundle.open(DEFAULT).manifest.encoder
    assert pinned
    place = {"pretrained_model_name_or_path": pinned.repository, "revision": pinned.revision}
    model = transformers.AutoModel.from_pretrained(**place, add_pooling_layer=False).to(device)
    tokenizer = transformers.AutoTokenizer.from_pretrained(**place)

    @torch.inference_mode()
    def encode(size: int, part: Sequence[str]) -> None:
        ids = sorted(tokenizer(list(part))["input_ids"], key=len)
        for start in range(0, len(ids), size):
            batch = tokenizer.pad({"input_ids": ids[start : start + size]}, return_tensors="pt")
            model(**batch.to(device)).last_hidden_state[:, 0].cpu()

    texts = [normalise(text) for text in texts]
    # Posts of like length, so that each size is tried with as little padding as in the full run.
    trial = sorted(texts, key=len)[len(texts) // 2 :][:256]
    best = max(BATCH_SIZES, key=lambda size: timed(partial(encode, size), trial)[0])
    return timed(partial(encode, best), texts)[0], best


def main(corpora: Path) -> None:
    texts = [row.text for row in catalogue.read_one("zh_cold", corpora) if row.split == "test"]
    device = best_device()
    fast = (
        {"int8": has_int8(), "bf16": has_bf16(device)} if device.type == "cpu" else {"fp16": True}
    )
    baseline, size = peer(texts, device)
    print(f"{len(texts):,} posts on {device}, {torch.get_num_threads()} threads\n")
    print("| Path | Posts a second | Times | Largest difference | Same flags |")
    print("|---|---|---|---|---|")
    print(f"| `transformers` fp32, batches of {size} | {baseline:,.0f} | 1.0 | | |")
    reference = None
    for precision in ("fp32", *(name for name in fast if fast[name])):
        speed, verdicts = timed(Moderator.load(cascade=False, precision=precision).score, texts)
        found = np.array([[v.flagged, v.score] for v in verdicts])
        reference = found if reference is None else reference
        differences = np.abs(found - reference)
        print(
            f"| elek {precision} | {speed:,.0f} | {speed / baseline:.1f} "
            f"| {differences[:, 1].max():.3f} | {1 - differences[:, 0].mean():.2%} |"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
