"""The tables of docs/benchmarks.qmd, from the committed results. Each function is one table."""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

RESULTS = Path(__file__).resolve().parents[1] / "nbs/analyses/results"
METHODS = {
    "mlgmug": "**`tl.cluster`**",
    "scanpy": "scanpy + Harmony, resolution 1",
    "scanpy at resolution 0.5": "scanpy + Harmony, resolution 0.5",
    "seurat": "Seurat",
    "v0.1": "`tl.cluster` of version 0.1",
}
SCORES = {"ari": "ARI:.2f", "f1": "Type F1:.2f"}
PAIRS = {"chosen": "Number chosen", "given": "Number given"}
COSTS = {"fresh_s": "Fresh, s:.1f", "warm_s": "Warm, s:.1f", "peak_gb": "Peak, GB:.1f"}


def result(name: str) -> pd.DataFrame:
    return pd.read_csv(RESULTS / f"benchmark_{name}.csv")


def markdown(table: pd.DataFrame, **columns: str) -> str:
    """The named columns. Each is given as "Heading", or "Heading:format" if it holds numbers."""
    headings, formats = zip(*(spec.partition(":")[::2] for spec in columns.values()))
    rows = [headings, ["--:" if spec else "---" for spec in formats]]
    for values in table[list(columns)].itertuples(index=False):
        rows.append(["" if pd.isna(v) else format(v, spec) for v, spec in zip(values, formats)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def paired(table: pd.DataFrame, digits: int = 2) -> pd.DataFrame:
    """`table` with a text "ARI / type F1" for each pair of score columns."""
    for name in [column.removesuffix("_ari") for column in table if column.endswith("_ari")]:
        scores = zip(table[f"{name}_ari"], table[f"{name}_f1"])
        table[name] = [
            None if pd.isna(a) else f"{a:.{digits}f} / {f:.{digits}f}" for a, f in scores
        ]
    return table


def means() -> str:
    table = paired(result("clustering/means").replace({"method": METHODS}), 3)
    return markdown(table, method="Method", **PAIRS)


def calibration() -> str:
    table = result("clustering/calibration")
    return markdown(table, predicted="Mean probability:.2f", real="Real:.2f", n_splits="Splits:,")


def unseen() -> str:
    return markdown(
        paired(result("clustering_unseen/scores")),
        dataset="Dataset",
        n_types="Types:.0f",
        n_chosen="Clusters:.0f",
        chosen="Ours, chosen",
        best_peer_chosen="scanpy, chosen",
        given="Ours, given",
        best_peer_given="scanpy, given",
    )


def modalities() -> str:
    table = paired(result("clustering_unseen/modalities"))
    return markdown(table, modality="Modality", **PAIRS, atac_weight="ATAC's weight:.2f")


def parts() -> str:
    return markdown(paired(result("ablation/parts"), 3), variant="Variant", **PAIRS)


def constants() -> str:
    table = paired(result("ablation/constants"), 3)
    return markdown(table, constant="Constant", default="Default:g", value="Tried:g", **PAIRS)


def one_condition() -> str:
    table = result("one_condition/pairs").groupby("design")["apart"].agg(["size", "mean"])
    return markdown(table.reset_index(), design="Conditions", size="Pairs:d", mean="Stay apart:.0%")


def warm() -> str:
    return markdown(
        result("speed/warm").sort_values("n_cells"),
        dataset="Dataset",
        n_cells="Cells:,",
        n_genes="Genes:,",
        ours_s="Ours, s:.2f",
        scanpy_s="scanpy, s:.2f",
        times_as_fast="Times as fast:.1f",
    )


def command() -> str:
    table = result("command/command")
    return markdown(
        table, n_cells="Cells:,", side="Steps", fresh_s=COSTS["fresh_s"], peak_gb=COSTS["peak_gb"]
    )


def mlg_accuracy() -> str:
    scores = pd.read_csv(RESULTS / "mlg_fig4_benchmarks/fig4_louvain.csv")
    methods = ("PCA", "cNMF", "CCA", "iNMF", "MLG", "Harmony", "Scanorama", "BBKNN")
    return markdown(scores, dataset="Dataset", **{name: f"{name}:.2f" for name in methods})


def mlg_speed() -> str:
    return markdown(
        result("mlg/speed"),
        dataset="Dataset",
        cnmf_s="Our cNMF, s:.1f",
        package_s="Package, s:.0f",
        cnmf_speedup="Times as fast:.0f",
        error_ratio="Error, ours over theirs:.4f",
        mlg_s="`tl.mlg`, s:.1f",
    )


def scmug_speed() -> str:
    return markdown(
        result("scmug_speed/speed"),
        dataset="Dataset",
        fast_warm="Default, s:.1f",
        fast_ari="Its ARI:.2f",
        paper_warm="Paper preset, s:.0f",
        paper_ari="Its ARI:.2f",
        speedup_warm="Times as fast:.0f",
        speedup_fresh="The same, fresh:.0f",
    )


def recipes() -> str:
    table = result("scale/recipes")
    return markdown(table, source="Data", n_cells="Cells:,", call="Call", **COSTS, **SCORES)


def growth() -> str:
    return markdown(
        result("scale_million/growth").replace({"on_disk": {True: "yes", False: ""}}),
        n_cells="Cells:,",
        n_conditions="Conditions:d",
        on_disk="On disk",
        fresh_s=COSTS["fresh_s"],
        peak_gb=COSTS["peak_gb"],
        **SCORES,
    )


def tools() -> str:
    table = result("scale_tools/tools").set_index("call")
    real, simulated = (table[table["source"] == name] for name in ("resampled", "simulated"))
    return markdown(
        real.assign(simulated=simulated["warm_s"].fillna(simulated["fresh_s"])).reset_index(),
        call="Call",
        **COSTS | {"warm_s": "Warm, s:.2f"},
        simulated="Simulated, s:.2f",
    )


def transfer() -> str:
    return markdown(result("transfer_large/large"), tool="Tool", **COSTS, error="Errors:.1%")


def fill(page: str) -> str:
    """`page` with a current table under each `<!-- table: NAME -->`."""

    def table(found: re.Match[str]) -> str:
        make: Callable[[], str] = globals()[found[1]]
        return f"<!-- table: {found[1]} -->\n\n{make()}"

    return re.sub(r"<!-- table: (\w+) -->\n\n(?:\|.*\n)*", table, page)
