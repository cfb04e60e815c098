import os
from pathlib import Path

import anndata as ad
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=10, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real datasets; the reference outputs lie beside it."""
    folder = os.environ.get("MLGMUG_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("MLGMUG_DATA does not name the folder of real datasets")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def load(shared):
    return lambda name: ad.read_h5ad(shared / f"{name}.h5ad")
