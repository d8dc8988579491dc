import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
FOLDERS = ("elek", "models", "producers", "trainer", "workers")


def test_the_wheel_is_whole_and_small_and_runs_outside_the_checkout(tmp_path):
    source, expected = tmp_path / "source", set()
    for folder in FOLDERS:
        # Without the links that `make install` adds, as in a fresh clone.
        skipped = shutil.ignore_patterns("__pycache__", *FOLDERS)
        copy = shutil.copytree(ROOT / folder, source / folder, ignore=skipped)
        inside = Path("elek", folder.removeprefix("elek"))
        expected |= {
            (inside / f.relative_to(copy)).as_posix() for f in copy.rglob("*") if f.is_file()
        }
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)

    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        assert sum(each.file_size for each in wheel.infolist()) <= 40_000_000
        wheel.extractall(tmp_path / "site")
    demo = "import elek.models, elek.cli.app; print(elek.models.__file__); elek.cli.app.main()"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    shown = subprocess.check_output(
        [sys.executable, "-c", demo, "demo"], env=environment, text=True
    )
    assert shown.startswith(str(tmp_path / "site"))
    assert "60 verdicts" in shown
    assert all(language in shown for language in ("Kazakh", "Russian", "Chinese", "English"))
    assert not (tmp_path / "home").exists()
