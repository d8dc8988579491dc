"""The `elek` command, with a scorer that raises on one word and is slow while a file says so."""

import time
from contextlib import suppress
from pathlib import Path

from elek.cli.app import main
from elek.models.svm_rf.model import SvmRf

POISON = "qqpoison"
PACE = "seconds-a-post"

if __name__ == "__main__":
    sound = SvmRf.logits

    def logits(model, texts):
        if any(POISON in text for text in texts):
            raise ArithmeticError
        with suppress(FileNotFoundError, ValueError):
            time.sleep(min(float(Path(PACE).read_text()) * len(texts), 8))
        return sound(model, texts)

    SvmRf.logits = logits
    main()
