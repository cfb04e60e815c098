"""Write docs/_api.qmd: every public name, from the package as it is now."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType

import mlgmug

ROOT = Path(__file__).resolve().parents[1]
FIRST = ["tl", "pl", "datasets", "simulate", "metrics"]


def signature(name: str, thing: object) -> str:
    """The call without its annotations, which the notebook shows."""
    if not callable(thing):
        return f"{name}: {', '.join(thing)}" if isinstance(thing, dict) else f"{name} = {thing!r}"
    given = inspect.signature(thing).parameters.values()
    bare = inspect.Signature([one.replace(annotation=one.empty) for one in given])
    return textwrap.fill(f"{name}{bare}", 80, subsequent_indent="    ", break_on_hyphens=False)


def describe(thing: object) -> str:
    """A docstring as Markdown: its sections in bold, and its parameters as a definition list."""
    text = (inspect.getdoc(thing) or "") if callable(thing) else ""
    text = re.sub(r"^(.+)\n-{3,}\n", r"**\1**\n\n", text, flags=re.MULTILINE)
    return re.sub(r"^(\w+(?:, \w+)*)\n {4}", r"\n`\1`\n:   ", text, flags=re.MULTILINE)


def entry(name: str, thing: object) -> Iterator[str]:
    yield f"### {name} {{#{name}}}"
    yield f"```python\n{signature(f'mm.{name}', thing)}\n```"
    yield describe(thing)
    if inspect.isclass(thing):
        for method, function in inspect.getmembers(thing, inspect.isfunction):
            if not method.startswith("_"):
                call = signature(method, function.__get__(thing))
                yield f"`.{' '.join(call.split())}`: {describe(function)}"
    if callable(thing):
        notebook = re.search(r"nbs/source/\S+\.ipynb", inspect.getsource(inspect.getmodule(thing)))
        yield f"[How it works](../{notebook[0]})"


def page() -> Iterator[str]:
    rest = [name for name in mlgmug.__all__ if isinstance(getattr(mlgmug, name), ModuleType)]
    for part in dict.fromkeys([*FIRST, *rest, "report", "analysis"]):
        module = import_module(f"mlgmug.{part}")
        yield f"## mlgmug.{part}"
        yield inspect.getdoc(module) or ""
        if part not in rest:
            yield f"This one needs `import mlgmug.{part}`."
        for name in module.__all__:
            yield from entry(f"{part}.{name}", getattr(module, name))


if __name__ == "__main__":
    (ROOT / "docs/_api.qmd").write_text("\n\n".join(page()) + "\n", encoding="utf-8")
