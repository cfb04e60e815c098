"""Markers, names, condition effects, abundance and enrichment, on real and simulated data."""

from pathlib import Path

import anndata as ad
import dask.array as da
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import mannwhitneyu

import mlgmug as mm
from mlgmug.data.cells._measured import Measured, record_measured
from mlgmug.statistics._cell_types import path_of
from mlgmug.statistics._samples import Samples
from mlgmug.statistics._type_odds import MODEL

DESIGN = {"key": "cell_type", "condition_key": "condition", "sample_key": "sample"}
HORMONES = {"alpha": "GCG", "beta": "INS", "delta": "SST"}


def simulated(**options):
    """Four varying samples in each of two conditions, which do nothing unless told to."""
    defaults = {"n_cells": 2400, "n_genes": 1000, "n_types": 2, "n_samples": 4, "effect": 0}
    return mm.simulate.counts(**defaults | options)


def planted(adata, table):
    return table["gene"].isin(adata.var_names[adata.var["planted_fold"] != 1])


@pytest.fixture(scope="module")
def pancreas():
    return mm.datasets.pancreas()


@given(arrays(np.float32, (12, 4), elements=st.sampled_from([0, 0, 0, 1, 2, 0.5, -1, -3])))
def test_rank_test_is_mann_whitney(values):
    codes = np.arange(12) % 3
    auc = mm.statistics.rank_test(sp.csr_matrix(values), codes)["auc"]
    for code in range(3):
        u = mannwhitneyu(values[codes == code], values[codes != code]).statistic
        np.testing.assert_allclose(auc[code], u / 32, atol=1e-6)


def test_markers_equal_scanpy_on_one_condition(pancreas):
    import scanpy as sc

    adata = pancreas[pancreas.obs["cell_type"].isin(list(HORMONES))].copy()
    sc.pp.normalize_total(adata)
    sc.pp.log1p(adata)
    adata = adata[:, adata.X.getnnz(axis=0) > 0][:, :400].copy()
    ours = mm.tl.markers(adata, key="cell_type", all_genes=True)
    ours = ours.set_index(["cluster", "gene"])
    sc.tl.rank_genes_groups(adata, "cell_type", method="wilcoxon", pts=True)
    theirs = sc.get.rank_genes_groups_df(adata, None).set_index(["group", "names"]).loc[ours.index]
    columns = {
        "score": "scores",
        "pvalue": "pvals",
        "log2_fold_change": "logfoldchanges",
        "fraction_in": "pct_nz_group",
        "fraction_out": "pct_nz_reference",
    }
    np.testing.assert_allclose(ours[list(columns)], theirs[list(columns.values())], atol=1e-3)


def test_thinning_keeps_the_effect_sizes(pancreas):
    options = {"key": "cell_type", "all_genes": True}
    exact = mm.tl.markers(pancreas, **options).query("marker and rank <= 20")
    thinned = mm.tl.markers(pancreas, max_cells=1000, **options)
    both = exact.merge(thinned, on=["cluster", "gene"])
    assert thinned.attrs["n_cells"] <= 1000
    assert (both["auc_x"] - both["auc_y"]).abs().mean() < 0.01


def test_markers_are_no_response_to_interferon(load):
    adata = load("kang_muscat")
    adata.obs["group"] = adata.obs["cell_type"].astype(str).str.contains("Mono")
    options = {"key": "group", "condition_key": "condition"}
    best = {
        rule: set(
            mm.tl.markers(adata, rule=rule, **options).query("cluster == 'True'")["gene"][:40]
        )
        for rule in ("all", "any")
    }
    assert "CXCL10" in best["any"] - best["all"]


def test_hormones_mark_and_name_the_pancreas_clusters(pancreas, tmp_path):
    adata = pancreas.copy()
    mm.tl.mlg(adata, condition_key="condition", views=["pca", "harmony"], n_clusters=9)
    home = pd.crosstab(adata.obs["cell_type"], adata.obs["mlg"]).idxmax(axis=1)
    (path := tmp_path / "markers.csv").write_text("type,gene\nalpha,GCG\nbeta,INS\ndelta,SST\n")
    best, names = mm.tl.markers(adata).query("rank <= 3"), mm.tl.annotate(adata, path)
    names = names.set_index("cluster")["name"]
    for name, gene in HORMONES.items():
        assert gene in set(best["gene"][best["cluster"] == home[name]])
        assert names[home[name]] == name
    assert names[home[["acinar", "ductal", "endothelial"]]].isna().all()
    assert mm.tl.markers(adata, key="mlg_name")["n_conditions"].max() == 4


def test_random_clusters_get_no_names(pancreas):
    adata = pancreas.copy()
    adata.obs["random"] = np.random.default_rng(0).integers(8, size=adata.n_obs)
    lists = {name: [gene] for name, gene in HORMONES.items()}
    table = mm.tl.annotate(adata, lists, key="random")
    assert table["name"].isna().all()
    truth = mm.tl.annotate(adata, lists, key="cell_type")
    assert truth.attrs["lineage_score"] > 50 * table.attrs["lineage_score"]


def test_interferon_leads_in_monocytes(load):
    adata = load("kang_muscat")
    table = mm.tl.condition_de(adata, **DESIGN)
    terms = mm.tl.enrich(adata, table, key="cell_type").query("direction == 'up'")
    for cluster in ("CD14+ Monocytes", "FCGR3A+ Monocytes"):
        leading = table[table["cluster"] == cluster].head(10)
        assert "ISG15" in set(leading["gene"][:3])
        assert (
            len({"CXCL10", "ISG20", "IFITM3", "IFI6", "LY6E", "IFIT1"} & set(leading["gene"])) >= 3
        )
        assert (leading["log2_fold_change"] > 2).all() and (leading["padj"] < 1e-3).all()
        assert terms["term"][terms["cluster"] == cluster][:1].str.contains("virus|interferon").sum()


def test_no_effect_holds_the_false_positive_rate_where_cells_do_not():
    by_sample, by_cell = [], []
    for seed in range(3):
        adata = simulated(rng=seed)
        strong = adata.var_names[adata.var["base_mean"] > 1]
        by_sample.append(mm.tl.condition_de(adata, **DESIGN))
        cells = adata[adata.obs["cell_type"] == "type_1"]
        table = mm.tl.markers(cells, key="condition", all_genes=True, tie_correct=True)
        by_cell.append(table[table["gene"].isin(strong)])
    by_sample, by_cell = pd.concat(by_sample), pd.concat(by_cell)
    assert 0.025 < (by_sample["pvalue"] < 0.05).mean() < 0.06
    assert (by_sample["padj"] < 0.05).sum() <= 2
    assert (by_cell["pvalue"] < 0.05).mean() > 0.25


def test_donors_split_at_random_show_no_effect(load):
    adata = load("kang_ctrl_8donors")
    adata.obs["sample"] = donors = adata.obs["condition"]
    rates = []
    for seed in range(3):
        chosen = np.random.default_rng(seed).permutation(donors.cat.categories)[:4]
        adata.obs["condition"] = donors.isin(chosen)
        rates.append((mm.tl.condition_de(adata, **DESIGN)["pvalue"] < 0.05).mean())
    assert np.mean(rates) < 0.05


def test_fourfold_changes_are_found():
    adata = simulated(n_changed=60)
    table = mm.tl.condition_de(adata, **DESIGN)
    found, true = table["padj"] < 0.05, planted(adata, table)
    assert (found & true).sum() >= 0.8 * 2 * 60 and (found & ~true).sum() <= 0.08 * found.sum()
    error = table["log2_fold_change"] - np.log2(adata.var["planted_fold"][table["gene"]].to_numpy())
    assert error[true].abs().mean() < 0.3


def test_abundance_holds_its_rate_and_finds_a_threefold_change():
    from scipy.stats import chi2_contingency

    options = {"n_cells": 4000, "n_genes": 10, "n_types": 5, "proportions": [6, 5, 4, 3, 1]}
    null, by_cell, found = [], [], []
    for seed in range(25):
        adata = simulated(rng=seed, **options)
        null += list(mm.tl.abundance(adata, **DESIGN)["pvalue"] < 0.05)
        by_cell.append(
            chi2_contingency(pd.crosstab(*map(adata.obs.get, ["cell_type", "condition"])))
        )
        adata = simulated(rng=seed, abundance={"type_5": 3}, **options)
        found.append(mm.tl.abundance(adata, **DESIGN)["padj"].iloc[-1] < 0.05)
    assert np.mean(null) <= 0.08 and np.mean(found) >= 0.8
    assert np.mean([test.pvalue < 0.05 for test in by_cell]) > 0.5


def test_fits_give_pydeseq2s_results():
    from pydeseq2.dds import DeseqDataSet
    from pydeseq2.ds import DeseqStats

    adata = simulated(n_genes=300, n_types=1, n_changed=20)
    adata.obs["donor"] = (adata.obs["sample"].cat.codes % 4).astype(str)
    samples = mm.statistics.find_samples(adata.obs, condition_key="condition", pair_key="donor")
    sums = mm.statistics.pseudobulk(adata.X, samples.codes).astype(int)
    counts = pd.DataFrame(sums, samples.table.index, adata.var_names).loc[:, sums.min(axis=0) > 5]
    model = mm.statistics.build_model(samples)
    ours = mm.statistics.differential_expression(counts.to_numpy(), counts.columns, model)
    ours = ours.set_index("gene").loc[counts.columns]
    options = {"n_cpus": 1, "quiet": True}
    fit = DeseqDataSet(counts=counts, metadata=samples.table, design="~donor+condition", **options)
    fit.deseq2()
    test = DeseqStats(fit, ["condition", "condition_2", "condition_1"], **options)
    test.summary()
    theirs = test.results_df
    np.testing.assert_allclose(ours["log2_fold_change"], theirs["log2FoldChange"], atol=0.03)
    assert np.median(np.abs(ours["statistic"] / theirs["stat"] - 1)) < 0.03


def with_factor(adata, cells, genes, fold):
    """`adata`, with the counts of `genes` in `cells` multiplied."""
    dense = adata.X.toarray()
    dense[np.ix_(np.asarray(cells), genes)] *= fold
    adata.X = sp.csr_matrix(dense)
    return adata


@pytest.mark.parametrize("option", ["batch_key", "condition_key"])
def test_an_unbalanced_column_is_adjusted_for(option):
    adata = simulated(n_types=1)
    adata.obs["day"] = adata.obs["sample"].cat.codes.isin([0, 4, 5, 6])
    genes = np.flatnonzero(adata.var["base_mean"] > 2)[:20]
    with_factor(adata, adata.obs["day"], genes, 8)

    def effect(**options):
        table = mm.tl.condition_de(adata, **DESIGN | options).query("condition == 'condition'")
        return table.set_index("gene")["log2_fold_change"][adata.var_names[genes]].mean()

    assert effect() > 0.8
    assert abs(effect(**{option: ["condition", "day"]})) < 0.2


def test_pairing_removes_the_donors_differences():
    adata = simulated(n_types=1, n_changed=40, fold=2, expression_sd=0.05)
    adata.obs["donor"] = adata.obs["sample"].cat.codes % 4
    for donor in range(4):
        genes = np.flatnonzero(np.random.default_rng(donor).random(adata.n_vars) < 0.4)
        with_factor(adata, adata.obs["donor"] == donor, genes, 5)

    def n_found(**options):
        table = mm.tl.condition_de(adata, **DESIGN | options)
        return (planted(adata, table) & (table["padj"] < 0.05)).sum()

    assert n_found() < 15 and n_found(pair_key="donor") == n_found(sample_key="donor") >= 35


def test_each_level_is_tested_against_the_reference():
    adata = simulated(n_genes=300, n_types=1, n_conditions=3, n_changed=20)
    forward = mm.tl.condition_de(adata, **DESIGN)
    backward = mm.tl.condition_de(adata, **DESIGN, reference="condition_3")
    assert set(backward["level"]) == {"condition_1", "condition_2"}
    assert (backward.query("level == 'condition_2'")["padj"] < 0.05).sum() <= 1
    folds = [
        table[table["level"] == level].set_index("gene")["log2_fold_change"].sort_index()
        for table, level in ((forward, "condition_3"), (backward, "condition_1"))
    ]
    np.testing.assert_allclose(folds[0], -folds[1], atol=0.01)


@pytest.mark.parametrize("tool", [mm.tl.condition_de, mm.tl.abundance])
def test_rules_of_design(tool):
    adata = simulated(n_cells=800, n_genes=200)
    codes = adata.obs["sample"].cat.codes
    adata.obs["day"], adata.obs["lane"] = codes // 2, np.arange(800) // 400
    adata.obs["tube"] = codes.astype(str)
    plain = tool(adata, **DESIGN)
    for batch in ("sample", "tube", "lane"):  # none of these is more than the sample
        pd.testing.assert_frame_equal(tool(adata, **DESIGN, batch_key=batch), plain)
    for table in (
        tool(adata, key="cell_type", condition_key="condition"),
        tool(adata, key="cell_type", condition_key="condition", batch_key="lane"),
        tool(adata[codes.isin([0, 4])], **DESIGN),
    ):
        assert table[["pvalue", "padj"]].isna().all(axis=None)
        assert np.isfinite(table.filter(like="fold_change")).all(axis=None)
    for options, message in (
        ({"batch_key": "day"}, "confounded with 'day'"),
        ({"reference": "ctrl"}, "Unknown reference level"),
        ({"condition_key": []}, "no condition to test"),
        ({"sample_key": "condition"}, "cannot be a condition"),
        ({"min_cells": 500}, "lacks samples with enough cells"),
    ):
        with pytest.raises(ValueError, match=message):
            tool(adata, **DESIGN | options)
    with pytest.raises(ValueError, match="one condition"):
        tool(adata[codes < 4], **DESIGN)


def test_a_cluster_of_one_condition_is_left_out_with_its_reason():
    adata = simulated(n_cells=800, n_genes=200)
    adata = adata[(adata.obs["cell_type"] == "type_1") | (adata.obs["condition"] == "condition_2")]
    table = mm.tl.condition_de(adata, **DESIGN)
    assert set(table["cluster"]) == {"type_1"} and "Cluster type_2" in table.attrs["notes"][0]
    assert mm.tl.abundance(adata, **DESIGN)["padj"].iloc[1] < 0.01


def test_counts_are_found_or_asked_for():
    adata = simulated(n_cells=800, n_genes=200)
    expected, counts = mm.tl.condition_de(adata, **DESIGN), adata.X
    for values in (counts.log1p(), counts * 1.37):
        adata.X = values
        with pytest.raises(ValueError, match="needs raw counts"):
            mm.tl.condition_de(adata, **DESIGN)
    assert len(mm.tl.condition_de(adata, **DESIGN, units="counts")) >= len(expected)
    adata.layers["counts"] = counts
    pd.testing.assert_frame_equal(mm.tl.condition_de(adata, **DESIGN), expected)


def test_storage_changes_no_answer(tmp_path):
    adata = simulated(n_cells=5000, n_genes=150, n_changed=10)
    adata.write_h5ad(tmp_path / "cells.h5ad")
    dense = adata.X.toarray()
    forms = [ad.AnnData(x, adata.obs, adata.var) for x in (adata.X.tocsc(), da.from_array(dense))]
    forms.append(ad.read_h5ad(tmp_path / "cells.h5ad", backed="r"))
    for ask in (
        lambda data: mm.tl.markers(data, key="cell_type", condition_key="condition", max_cells=900),
        lambda data: mm.tl.condition_de(data, **DESIGN),
    ):
        expected = ask(adata)
        for form in forms:
            pd.testing.assert_frame_equal(ask(form), expected)
    np.testing.assert_array_equal(adata.X.toarray(), dense)


def test_programmes_name_and_separate(load, tmp_path):
    adata = load("kang_muscat")
    mm.tl.embed(adata, "cnmf", n_comps=8)
    terms = mm.tl.enrich(adata, "programmes", key="cell_type")
    antiviral = set(terms["set"][terms["term"].str.contains("virus|interferon")])
    assert (
        mm.tl.separating(adata, "stim", "ctrl", key="condition").query("auc > 0.5")["name"].iloc[0]
        in antiviral
    )
    best = mm.tl.separating(adata, "FCGR3A+ Monocytes", "CD14+ Monocytes", key="cell_type")
    assert "FCGR3A" in best.query("auc > 0.9")["genes"].iloc[0]

    (path := tmp_path / "sets.gmt").write_text("ifn\t\tIsg15\tIsg20\tMx1\tIfi6\tIfit1\tOas1\n")
    own = mm.tl.enrich(adata, key="condition", gene_sets=path)
    assert own[["cluster", "term", "overlap"]].to_numpy().tolist() == [["stim", "ifn", 6]]


def test_a_pair_column_of_barcodes_is_refused_before_it_fills_the_memory():
    n = 500_000
    table = pd.DataFrame({"barcode": np.arange(n), "treated": np.arange(n) % 2}, dtype="category")
    samples = Samples(np.arange(n), table, {"treated": 0}, ["barcode"], replicated=True)
    with pytest.raises(MemoryError, match="Check the sample, pair and batch columns"):
        mm.statistics.build_model(samples)


def test_subclusters_of_named_clusters_keep_the_conditions():
    adata = mm.simulate.counts(n_cells=400, n_genes=500, separation=2)
    mm.tl.cluster(adata, condition_key="condition", n_clusters=2)
    adata.obs["mlgmug_name"] = adata.obs["mlgmug"].cat.rename_categories(["large", "small"])
    mm.tl.subcluster(adata, "large", key="mlgmug_name", n_clusters=2)
    assert np.ravel(adata.uns["mlgmug_name_sub"]["params"]["condition_key"]) == ["condition"]


def test_a_knockout_is_found_in_three_donors_against_three(load):
    adata = load("kang_ctrl_8donors")
    adata.obs["sample"] = donors = adata.obs["condition"]
    adata = adata[(adata.obs["cell_type"] == "CD4 T cells") & (donors.cat.codes < 6)].copy()
    knocked = adata.obs["sample"].cat.codes % 2 == 1
    adata.obs["condition"] = np.where(knocked, "KO", "WT")
    genes = np.argsort(-np.ravel(adata.X.sum(axis=0)))[[5, 50, 200]]
    table = mm.tl.condition_de(with_factor(adata, knocked, genes, 0), **DESIGN)
    found = table.set_index("gene").loc[adata.var_names[genes]]
    assert (found["padj"] < 0.01).all() and set(found["higher_in"]) == {"WT"}


@pytest.mark.parametrize(("n_samples", "tested"), [(4, False), (8, True)])
def test_one_wild_sample_makes_no_finding(n_samples, tested):
    adata = simulated(n_genes=300, n_types=1, n_samples=n_samples)
    gene = adata.var["base_mean"].argmax()
    with_factor(adata, adata.obs["sample"].cat.codes == 0, [gene], 100)
    row = mm.tl.condition_de(adata, **DESIGN).set_index("gene").loc[adata.var_names[gene]]
    assert not row["padj"] < 0.05 and np.isfinite(row["pvalue"]) == tested


def test_a_stored_covariate_does_not_come_back_as_the_condition():
    adata = simulated(n_genes=300, n_types=1, n_samples=6)
    codes = adata.obs["sample"].cat.codes.to_numpy()
    log_age = np.array([0, 0, 1, 1, 2, 3, 2, 3, 4, 4, 5, 5])[codes]
    adata.obs["age"] = 20 + 10 * log_age
    genes = np.flatnonzero(adata.var["base_mean"] > 1)[:20]
    with_factor(adata, np.ones(adata.n_obs, dtype=bool), genes, 2 ** log_age[:, None])
    adata.uns["mlgmug_design"] = {"covariates": ["age"]}
    adjusted = mm.tl.condition_de(adata, **DESIGN)
    plain = mm.tl.condition_de(adata, **DESIGN, covariates=[])
    assert adjusted.attrs["adjusted"] == ["age"]
    assert (adjusted["padj"] < 0.05).sum() <= 1 and (plain["padj"] < 0.05).sum() >= 10


def test_an_unmeasured_gene_is_not_tested_as_zero():
    adata = simulated(n_genes=300, n_types=1)
    codes = adata.obs["sample"].cat.codes.to_numpy()
    whole_side, one_sample = np.argsort(-adata.var["base_mean"].to_numpy())[:2]
    known = np.ones((8, 300), dtype=bool)
    known[:4, whole_side] = False
    known[0, one_sample] = False
    adata.X = sp.csr_matrix(adata.X.toarray() * known[codes])
    record_measured(adata, Measured(codes, known))
    table = mm.tl.condition_de(adata, **DESIGN).set_index("gene")
    assert table.loc[adata.var_names[whole_side], ["log2_fold_change", "pvalue"]].isna().all()
    assert table.at[adata.var_names[one_sample], "padj"] > 0.05
    assert adata.var_names[whole_side] not in set(mm.tl.markers(adata, key="condition")["gene"])


@pytest.mark.parametrize("tool", [mm.tl.condition_de, mm.tl.abundance])
def test_flagged_cells_enter_no_test(tool):
    adata = simulated(n_cells=1200, n_genes=200)
    flagged = (adata.obs["condition"] == "condition_2") & (np.arange(1200) % 2 == 0)
    flagged &= adata.obs["cell_type"] == "type_1"
    expected = tool(adata[~flagged].copy(), **DESIGN)
    adata.obs["qc"] = np.where(flagged, "doublet", "ok")
    pd.testing.assert_frame_equal(tool(adata, **DESIGN), expected)


def counted(rng, shares, sizes, fold=1):
    """The abundance table of four samples a side, of which the second side is `fold` times."""
    expected = np.array(shares) * rng.lognormal(0, 0.2, (8, len(shares)))
    expected[4:] *= fold
    cells = rng.multinomial(np.repeat(sizes, 4), expected / expected.sum(axis=1, keepdims=True))
    obs = pd.DataFrame({"mouse": range(8), "drug": np.repeat(["no", "yes"], 4)})
    samples = mm.statistics.find_samples(obs, condition_key="drug", sample_key="mouse")
    return mm.statistics.abundance_test(pd.DataFrame(cells), samples)


def test_abundance_ignores_sample_sizes_and_other_types_changes():
    rng = np.random.default_rng(0)
    null = [counted(rng, [500, 300, 150, 49, 1], [3000, 300]) for _ in range(75)]
    assert np.mean([(table["padj"] < 0.05).any() for table in null]) <= 0.08
    shrunk = [counted(rng, [12, 3, 2, 2, 1], [2000, 2000], [0.25, 1, 1, 1, 1]) for _ in range(20)]
    called = np.array([table["padj"] < 0.05 for table in shrunk])
    assert called[:, 0].all() and called[:, 1:].mean() <= 0.1
    assert abs(np.mean([table["relative_fold_change"][0] for table in shrunk]) - 0.25) < 0.03


def test_type_one_interferon_survives_pruning(load):
    adata = load("kang_muscat")
    terms = mm.tl.enrich(adata, mm.tl.condition_de(adata, **DESIGN), key="cell_type")
    terms = terms.query("higher_in == 'stim' and cluster == 'CD14+ Monocytes'")["term"]
    assert "response to type I interferon" in set(terms[:5])
    assert not terms[:5].str.contains("gamma").any()


@pytest.mark.parametrize("form", ["h5ad", "zarr"])
def test_tables_are_saved_and_leave_with_their_labels(form, tmp_path):
    adata = simulated(n_cells=800, n_genes=200, separation=2)
    adata.obs["cell_type"] = adata.obs["cell_type"].cat.rename_categories(["T/NK", "B"])
    tables = {
        "markers": mm.tl.markers(adata, key="cell_type"),
        "condition_de": mm.tl.condition_de(adata, **DESIGN),
        "abundance": mm.tl.abundance(adata, **DESIGN),
    }
    getattr(adata, f"write_{form}")(tmp_path / f"cells.{form}")
    adata = getattr(ad, f"read_{form}")(tmp_path / f"cells.{form}")
    for name, table in tables.items():
        np.testing.assert_array_equal(adata.uns[f"cell_type_{name}"]["pvalue"], table["pvalue"])
    assert adata.uns["rank_genes_groups"]["names"]["T/NK"][0] == tables["markers"]["gene"][0]
    adata.obs.loc[adata.obs_names[:100], "cell_type"] = "B"
    mm.tl.abundance(adata, **DESIGN)
    assert not {"cell_type_markers", "cell_type_condition_de", "rank_genes_groups"} & {*adata.uns}


def test_the_users_own_entries_are_kept():
    adata = simulated(n_cells=400, n_genes=200, separation=2)
    mm.tl.markers(adata, key="cell_type")
    mine = {"rank_genes_groups": {"params": {"groupby": "sample"}}, "sample_markers": ["g1"]}
    adata.uns.update(mine)
    mm.tl.markers(adata, key="sample")
    mm.tl.markers(adata, key="cell_type")
    assert {name: adata.uns[name] for name in mine} == mine
    assert "rank_genes_groups_cell_type" in adata.uns


BLOOD = {
    "CD4 memory": ["IL7R", "S100A4", "LTB"],
    "CD8": ["CD8A", "CD8B", "CCL5"],
    "B": ["MS4A1", "CD79A"],
    "NK": ["GNLY", "NKG7", "GZMB"],
    "DC": ["FCER1A", "CST3", "HLA-DPA1"],
    "pDC": ["LILRA4", "IL3RA", "GZMB", "TSPAN13", "SERPINF1"],
    "monocyte": ["CD14", "LYZ", "S100A8"],
}


@pytest.mark.parametrize(("markers", "label"), [(None, "T cell (mixed)"), (BLOOD, "mixed T")])
def test_cd4_and_cd8_cells_in_one_cluster_are_called_mixed(load, markers, label):
    adata = load("kang_muscat")
    adata.obs["kind"] = adata.obs["cell_type"].astype(str).replace(r"CD\d T cells", "T", regex=True)
    adata.uns["mlgmug_design"] = {"condition_key": ["condition"]}
    table = mm.tl.annotate(adata, markers, key="kind").set_index("cluster")
    assert table.at["T", "label"] == label, table.loc["T"].to_dict()
    assert list(table.index[table["mixed"]]) == ["T"]


@pytest.mark.parametrize(
    ("markers", "name"), [(None, "plasmacytoid dendritic cell"), (BLOOD, "pDC")]
)
def test_a_pure_pdc_cluster_is_named(load, markers, name):
    table = mm.tl.annotate(load("kang_ifnb"), markers, key="cell_type").set_index("cluster")
    assert table.at["pDC", "name"] == name, table.loc["pDC"].to_dict()


def test_doublets_do_not_pass_for_one_of_their_types(load):
    adata = load("kang_ifnb")
    parents = [adata[adata.obs["cell_type"] == name].X[:80] for name in ("NK", "B")]
    doublets = ad.AnnData(parents[0] + parents[1], var=adata.var)
    doublets.obs["cell_type"] = "both"
    table = mm.tl.annotate(ad.concat([adata, doublets]), key="cell_type").set_index("cluster")
    assert table.at["both", "name"] is None and table.at["both", "note"] == "doublets of B and NK"


def test_three_levels_get_names_that_agree(pancreas):
    adata = pancreas.copy()
    fine = adata.obs["cell_type"].astype(str)
    adata.obs["kind_fine"] = fine
    adata.obs["kind"] = fine.replace({"beta": "alpha"})
    adata.obs["kind_broad"] = fine.replace(dict.fromkeys(["beta", "delta", "gamma"], "alpha"))
    mm.tl.annotate(adata, key="kind")
    levels = adata.obs[["kind_broad_name", "kind_name", "kind_fine_name"]]
    broad, main, last = levels[fine == "beta"].iloc[0]
    assert (main, last) == ("pancreatic endocrine cell (mixed)", "type B pancreatic cell")
    assert broad == "pancreatic endocrine cell"


def test_random_clusters_are_mixed_and_unknown_genes_an_error(pancreas):
    adata = pancreas.copy()
    adata.obs["random"] = np.random.default_rng(0).integers(4, size=adata.n_obs)
    assert mm.tl.annotate(adata, key="random")["mixed"].all()
    with pytest.raises(ValueError, match="Give your own markers"):
        mm.tl.annotate(simulated(n_cells=200, n_genes=100), key="cell_type")


def test_a_shallow_cluster_with_two_replicates_keeps_its_power(load):
    adata = load("kang_muscat")
    table = mm.tl.condition_de(
        adata, key="cell_type", condition_key="condition", sample_key="sample"
    )
    assert table.query("gene == 'ISG15'")["padj"].max() < 1e-3


def test_the_shipped_naming_model_is_the_fitted_one():
    results = Path(__file__).parents[1] / "nbs/analyses/results/benchmark_names"
    np.testing.assert_allclose(
        MODEL, pd.read_csv(results / "coefficients.csv")["fitted"], atol=0.02
    )


@pytest.mark.parametrize(
    ("kept", "term"),
    [("CD4 Naive T", "T cell"), ("B", "lymphocyte of B lineage"), ("CD14 Mono", "monocyte")],
)
def test_a_sorted_sample_of_one_type_is_named(load, kept, term):
    adata = load("kang_ifnb")
    adata = adata[adata.obs["cell_type"] == kept].copy()
    assert term in path_of(mm.tl.annotate(adata, key="cell_type").at[0, "name"])
