"""python -m benchmarks.speed CORPORA [PART...]

A part's rows replace its earlier ones in docs/generated/speed.json, which `make docs` reads.
"""

import argparse
import json
import os
import tempfile
from contextlib import chdir
from pathlib import Path

from benchmarks.speed import interfaces, network, store, svm_rf
from benchmarks.speed.inputs import Inputs

PARTS = {
    "network": network.rows,
    "avx2": network.with_avx2,
    "svm-rf": svm_rf.rows,
    "interfaces": interfaces.rows,
    "memory": interfaces.memory,
    "store": store.rows,
}

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("corpora", type=Path)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
parser.add_argument("--model", type=lambda folder: str(Path(folder).resolve()), help="a bundle")
parser.add_argument("--seed", type=int, default=2027, help="draws other texts")
parser.add_argument(
    "--output", type=Path, default=Path(__file__).parents[2] / "docs/generated/speed.json"
)
options = parser.parse_args()

inputs, output = Inputs(options.corpora, options.seed), options.output.resolve()
for part in options.parts or PARTS:
    measured = []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ |= {"ELEK_HOME": folder, "ELEK_MODEL": options.model or ""}
        for row in PARTS[part](inputs, options.model):
            print(*row, sep=" | ", flush=True)
            measured.append(row._asdict())
    earlier = json.loads(output.read_bytes()) if output.exists() else {}
    output.write_text(json.dumps(earlier | {part: measured}, indent=2) + "\n")
