"""Write each record's JSON schema beside this file."""

import json
from pathlib import Path
from typing import get_args

from elek.core.records import Record

for kind in get_args(Record):
    path = Path(__file__).with_name(f"{kind.__name__.lower()}.json")
    path.write_text(json.dumps(kind.model_json_schema(), indent=2) + "\n")
