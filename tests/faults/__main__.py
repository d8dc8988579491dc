"""`make faults`: the whole campaign, with a broker and without. It exits with 1 on any loss."""

import argparse
import sys
import tempfile
from pathlib import Path

from elek.trainer.dataset import Dataset
from elek.trainer.recipes import Recipe, SvmRfRecipe
from elek.trainer.run import Run
from elek.trainer.train import train
from tests import toy
from tests.faults.campaign import Campaign

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--posts", type=int, default=100_000)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--outage", type=float, default=120, help="seconds of each webhook fault")
parser.add_argument("--only", choices=["broker", "run"])
options = parser.parse_args()

folder = Path(tempfile.mkdtemp(prefix="elek-faults-"))
corpus = toy.corpus(toy.labelled(2000))
recipe = Recipe(svm_rf=SvmRfRecipe(hash_bits=14, trees=8, forest_features=100))
model = train(Run(Dataset.of(corpus.rows, corpus.labels), recipe, folder / "toy")).folder

failed = False
for mode in [options.only] if options.only else ["broker", "run"]:
    sizes = {"posts": options.posts, "seed": options.seed, "outage": options.outage}
    campaign = Campaign(folder / mode, model, broker=mode == "broker", **sizes)
    counts = campaign.run()
    lines = [f"# {mode}: {options.posts:,} posts, seed {options.seed}, logs in {campaign.folder}"]
    lines += [f"fault: {name} {note}".strip() for name, note in campaign.outcomes.items()]
    lines += [f"exits of {name}: {dict(role.exits)}" for name, role in campaign.roles.items()]
    lines += [f"{name}: {count}" for name, count in counts.items()]
    lines += [f"PROBLEM: {problem}" for problem in campaign.problems]
    sys.stdout.write("\n".join(lines) + "\n\n")
    failed |= any(counts.values()) or bool(campaign.problems)
sys.exit(int(failed))
