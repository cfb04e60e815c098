"""Quarto passes each notebook through this, to turn nbdev's conventions into its own."""

import ast
import json
import re
import sys

FOLDED = "#| code-fold: true\n#| code-summary: Imports\n"


def only_imports(source: str) -> bool:
    return all(isinstance(line, ast.Import | ast.ImportFrom) for line in ast.parse(source).body)


notebook, cells = json.load(sys.stdin.buffer), []
for cell in notebook["cells"]:
    source = "".join(cell["source"])
    if not cells and (head := re.match(r"# (.+)\n*(?:> (.+)\n*)?", source)):
        front = f"---\ntitle: {json.dumps(head[1])}\nsubtitle: {json.dumps(head[2] or '')}\n---"
        cells.append({"cell_type": "raw", "id": "title", "metadata": {}, "source": [front]})
        source = source[head.end() :]
    if cell["cell_type"] == "code":
        if re.match(r"# ?\| ?(default_exp|hide)\b", source):
            continue
        if only_imports(source) and source.count("\n") > 5:
            source = re.sub(r"^(# ?\| ?export\n)?", rf"\1{FOLDED}", source)
        source = re.sub(r"^# ?\| ?export\n", "#| classes: exported\n", source)
        for data in (output.get("data", {}) for output in cell["outputs"]):
            # For any HTML output, even a plain table, Quarto would load scripts from another host.
            if html := "".join(data.pop("text/html", "")):
                data["text/markdown"] = [f"```{{=html}}\n{html}\n```"]
    if source:
        cells.append(cell | {"source": source.splitlines(keepends=True)})
json.dump(notebook | {"cells": cells}, sys.stdout)
