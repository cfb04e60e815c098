"""The book leaves no notebook out."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_source_notebook_has_one_place_in_the_reading_order():
    listed = re.findall(r"nbs/source/\S+\.ipynb", (ROOT / "_quarto.yml").read_text())
    present = [path.relative_to(ROOT).as_posix() for path in ROOT.glob("nbs/source/**/*.ipynb")]
    assert sorted(listed) == sorted(path for path in present if "/." not in path)
