"""Detoxify and alt-profanity-check on the English test rows, for the model card.

python benchmarks/english.py CORPORA
"""

import json
import sys
from pathlib import Path

import numpy as np
import profanity_check
import torch

from elek.models.labels import Labels
from elek.trainer.corpora import catalogue
from elek.trainer.corpora.detoxify import Detoxify
from elek.trainer.dataset import ABUSE
from elek.trainer.evaluate import evaluate
from elek.trainer.scored import Scored

PEERS = {
    "Detoxify": lambda texts: Detoxify(torch.bfloat16).by_name(texts)["toxic"],
    "alt-profanity-check": profanity_check.predict_prob,
}

every = catalogue.read(Path(sys.argv[1]))
rows = [row for row in every if (row.language, row.split) == ("en", "test") and ABUSE in row.known]
figures = {}
for name, score in PEERS.items():
    found = np.float32(score([row.text for row in rows]))[:, None]
    scored = Scored(rows, Labels(categories=()), 0.5, found, np.zeros(len(rows), bool))
    report = evaluate(name, scored, Scored([], scored.labels, 0.5, found[:0], np.zeros(0, bool)))
    figures[name] = {
        corpus: own.model_dump(include={"auc", "recall", "false_alarms"})
        for corpus, own in report.corpora.items()
    }
output = Path(__file__).parent.parent / "docs/generated/english.json"
output.write_text(json.dumps(figures, indent=2) + "\n")
