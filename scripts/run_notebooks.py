"""Run notebooks as tests, each in a process of its own. Their stored outputs stay as they are."""

import argparse
import json
import multiprocessing
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import NamedTemporaryFile

# Most notebooks run for less time than these take to import, so every process is forked from one
# that has them. mlgmug is not among them: a notebook must import what it uses.
PRELOADED = [
    "IPython",
    "anndata",
    "matplotlib.pyplot",
    "numba",
    "pytest",
    "scipy.stats",
    "sklearn.cluster",
    "torch",
]
LIMIT = 900  # seconds for one notebook
context = multiprocessing.get_context("forkserver")


def execute(notebook: Path, log: str) -> None:
    import matplotlib.pyplot as plt
    from IPython import InteractiveShell
    from traitlets.config import Config

    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), stream)
    cells = json.loads(notebook.read_text(encoding="utf-8"))["cells"]
    os.chdir(notebook.parent)
    multiprocessing.set_start_method(None, force=True)
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    for cell in cells:
        if cell["cell_type"] == "code":
            if not shell.run_cell("".join(cell["source"]), store_history=True).success:
                raise SystemExit(1)
            # As in Jupyter, a figure that cannot be drawn fails its cell.
            for number in plt.get_fignums():
                plt.figure(number).draw_without_rendering()
            plt.close("all")


def passes(notebook: Path) -> bool:
    start = time.monotonic()
    with NamedTemporaryFile("r", encoding="utf-8", errors="replace") as log:
        process = context.Process(target=execute, args=(notebook, log.name))
        process.start()
        process.join(LIMIT)
        passed = process.exitcode == 0
        if process.is_alive():
            process.kill()
        line = f"{'ok' if passed else 'FAILED':6} {time.monotonic() - start:4.0f} s  {notebook}"
        print(line if passed else f"{line}\n{log.read()[-6000:]}", flush=True)
    return passed


def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="notebooks, or folders of them")
    parser.add_argument("--workers", type=int, default=1)
    options, notebooks = parser.parse_args(), []
    for path in options.paths:
        found = [path] if path.is_file() else sorted(path.rglob("*.ipynb"))
        if not found:
            parser.error(f"there is no notebook at {path}")
        notebooks += [one for one in found if one.parent.name != ".ipynb_checkpoints"]
    os.environ["MPLBACKEND"] = "agg"
    context.set_forkserver_preload(PRELOADED)
    with ThreadPoolExecutor(options.workers) as pool:
        failed = [str(one) for one, ok in zip(notebooks, pool.map(passes, notebooks)) if not ok]
    print(f"{len(notebooks) - len(failed)} of {len(notebooks)} notebooks passed.")
    return f"Failed: {', '.join(failed)}" if failed else None


if __name__ == "__main__":
    raise SystemExit(main())
