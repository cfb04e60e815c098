"""Cell types across conditions in single-cell RNA-seq. Start with `mlgmug.tl.cluster`."""

from importlib.metadata import version

import lazy_loader

__version__ = version("mlgmug")

# Each __init__.pyi lists the public names. They load on first use, so that `mlgmug --help`
# does not wait for torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
