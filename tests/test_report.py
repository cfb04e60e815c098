"""The report, for every recipe and for data that cannot support all of it."""

import gzip
import json
import re
from base64 import b64decode
from html import unescape
from html.parser import HTMLParser
from urllib.parse import unquote

import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import mlgmug as mm
from mlgmug.data.cells._measured import Measured, record_measured
from mlgmug.data.files._containers import own_columns
from mlgmug.report import build, check
from mlgmug.report._charts import GENE_BYTES

SIMULATED = ["Names", "GO terms"]  # the steps that need real genes


def unpacked(text):
    return gzip.decompress(b64decode(text))


class Page(HTMLParser):
    """The tags, links, visible text and packed numbers of a report."""

    def __init__(self, html):
        super().__init__()
        self.html = html
        self.tags = set()
        self.links = []
        self.text = ""
        self.feed(re.sub(r"(?s)<(script|style).*?</\1>", "", html))
        self.plots = json.loads(unpacked(self.packed("data")))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data

    def packed(self, name):
        return re.search(f'id="{name}">(.*?)</script>', self.html)[1]

    def gene(self, name):
        """The gene's byte in each drawn cell."""
        shown = self.plots["map"]
        text = self.packed("gene-values").split()[shown["genes"].index(name)]
        return pd.Series(np.frombuffer(unpacked(text), np.uint8), shown["cells"])

    def table(self, name):
        """The text of a table, indexed by its first column."""
        section = re.search(f'(?s)id="{name}-table".*?</section>', self.html)[0]
        rows = []
        for row in section.split("<tr>")[2:]:
            cells = re.findall(r'(?s)<td data-label="(.*?)".*?>(.*?)</td>', row)
            rows.append({k: unescape(re.sub("<.*?>", "", text)).strip() for k, text in cells})
        table = pd.DataFrame(rows)
        return table.set_index(table.columns[0])


def built(adata, **options):
    """A report and its page, in which no step failed by a fault of ours."""
    report = build(adata, **options)
    assert not [reason for reason in report.left_out.values() if "failed with" in reason]
    return report, Page(report.html)


def small(**options):
    return mm.simulate.counts(**{"n_cells": 300, "n_genes": 400, "separation": 1.5} | options)


def test_the_interferon_experiment_is_told_in_full(load, tmp_path):
    adata = load("kang_muscat")
    mm.pp.qc(adata, sample_key="sample")
    mm.tl.cluster(adata, condition_key="condition", sample_key="sample", n_clusters=5)
    adata.write_h5ad(tmp_path / "result.h5ad")
    adata = ad.read_h5ad(tmp_path / "result.h5ad", backed="r")
    before = [list(adata.obs), list(adata.obsm), list(adata.uns)]
    report, page = built(adata)

    assert report.left_out == {} and [list(adata.obs), list(adata.obsm), list(adata.uns)] == before
    assert {"map", "dots", "tree", "volcano", "shares"} < set(page.plots)
    opening = page.text[: page.text.index("What each cluster is")]
    assert "1,556 cells" in opening and "B cell (" in opening and "ISG15 ↑" in opening
    assert {link for link in page.links if link[0] != "#"} == {f"{n}.csv" for n in report.tables}
    assert len(page.table("qc")) == adata.obs["sample"].nunique()

    changes = page.table("condition_de")
    assert changes["Genes that rise"].str.contains("ISG15 ↑").all()
    assert changes["Genes that fall"].str.contains("↓").any()
    assert not changes["Genes that rise"].str.contains("↓|FTH1").any()
    for text in [*changes["Genes that rise"], *page.table("clusters")["Markers"]]:
        folds = [float(fold.replace(",", "")) for fold in re.findall(r"([\d.,]+)×", text)]
        assert len(folds) > 1 and folds == sorted(folds, reverse=True)

    methods = page.text[page.text.rindex("We analysed") :]
    for cited in ("Korsunsky", "Love", "Wolock", "Diehl"):
        assert methods.count(f"{cited} et al.") >= 2  # in the paragraph, and among the references
    assert "seed 0" in methods and "harmonypy" in methods and "Liang" not in methods


@pytest.fixture(scope="module")
def experiment():
    changes = {"effect": 0, "n_changed": 20, "abundance": {"type_3": 4}}
    adata = small(n_cells=900, n_samples=3, separation=3, **changes)
    mm.tl.cluster(adata, condition_key="condition", sample_key="sample", n_clusters=3, rng=7)
    return adata


def test_either_reference_gives_the_same_statements(experiment):
    first = built(experiment, reference="condition_1")[1]
    second = built(experiment, reference="condition_2")[1]
    rises = first.table("condition_de").loc["0", "Genes that rise"]
    falls = second.table("condition_de").loc["0", "Genes that fall"]
    assert "up in condition_2" in rises and "down in condition_1" in falls
    gene = re.search(r"gene_\d+", rises)[0]
    assert f"{gene} ↑" in rises and f"{gene} ↓" in falls
    assert experiment.var.loc[gene, "planted_fold"] > 1

    assert re.fullmatch("↑.* in condition_2", first.table("abundance").loc["0", "Change"])
    assert re.fullmatch("↓.* in condition_1", second.table("abundance").loc["0", "Change"])
    assert "seed 7" in first.text and "Harmony" in first.text


@pytest.mark.parametrize("edit", ["merged", "renumbered", "subclustered", "subset"])
def test_edited_labels_keep_the_whole_report(experiment, edit):
    adata = experiment.copy()
    mm.tl.layout(adata)
    key = "mine"
    if edit == "subclustered":
        mm.tl.subcluster(adata, "0", n_clusters=2, key_added=key)
    else:
        changes = {"0": "T, all", "2": "T, all"} if edit == "merged" else {"0": "2", "2": "0"}
        adata.obs[key] = adata.obs["mlgmug"].astype(str).replace(changes)
    if edit == "subset":
        adata = adata[adata.obs[key] != "1"][::-1].copy()
    report, page = built(adata, key=key)

    sizes = adata.obs[key].value_counts()
    assert list(report.left_out) == SIMULATED
    assert page.table("clusters")["Cells"].astype(int).to_dict() == sizes.to_dict()
    assert sorted(page.plots["tree"]["leaves"]) == list(range(len(sizes)))
    stability = mm.tl.describe(adata, key)["stability"].map("{:.2f}".format)
    assert page.table("quality")["Stability"].to_dict() == stability.to_dict()

    borders = mm.tl.borders(adata, key)
    joins = [join["probability"] for join in page.plots["tree"]["joins"]]
    np.testing.assert_allclose(np.sort(joins), np.sort(borders["probability"]), atol=1e-3)
    assert sorted(page.table("borders")["Border"]) == sorted(borders["border"])
    assert len(page.table("levels")) == len(sizes)

    shown = page.plots["map"]
    names = [colouring["name"] for colouring in shown["colourings"]]
    assert {"Broad level", "Fine level", "condition", "sample", "Confidence"} < set(names)
    clusters = shown["colourings"][0]
    drawn = adata[shown["cells"]]
    assert [clusters["levels"][code] for code in clusters["codes"]] == list(drawn.obs[key])
    assert np.corrcoef(shown["x"], drawn.obsm["X_mlgmug_map"][:, 0])[0, 1] > 0.9999
    assert ("divide the cells otherwise" in page.text) == (edit in ("merged", "subclustered"))


def test_stored_names_stand_until_their_labels_change():
    adata = mm.datasets.pancreas()[::3].copy()
    mm.tl.annotate(adata, {"insulin maker": ["INS", "IAPP"]}, key="cell_type")
    page = built(adata, key="cell_type")[1]
    assert page.table("annotation").loc["beta", "Name"] == "insulin maker"
    assert "our own lists" in page.text and "Diehl" not in page.text

    adata.obs["cell_type"] = adata.obs["cell_type"].astype(str).replace("delta", "alpha")
    page = built(adata, key="cell_type")[1]
    assert "insulin maker" not in page.text and "Diehl" in page.text


def test_three_hundred_clusters_make_a_small_report():
    rng = np.random.default_rng(0)
    kinds = np.repeat(np.arange(300), 20)
    counts = rng.poisson(0.3 + 20 * (kinds[:, None] == np.arange(320)))
    adata = ad.AnnData(sp.csr_matrix(counts, dtype=np.float32))
    adata.obs["kind"] = pd.Categorical(kinds.astype(str))
    adata.obsm["X_umap"] = rng.normal(size=(300, 2))[kinds]
    report, page = built(adata, key="kind")
    assert list(report.left_out) == ["Names", "Condition effects", "GO terms"]
    markers = page.table("clusters")["Markers"]
    assert list(markers.str.split().str[0]) == list(markers.index) and len(markers) == 300
    assert len(page.plots["map"]["genes"]) >= 300 and len(report.html) < 4e6


def test_a_million_cells_stay_under_15_mb():
    rng = np.random.default_rng(0)
    n = 1_000_000
    kinds = rng.integers(60, size=n)
    samples = rng.integers(8, size=n)
    genes = np.column_stack([kinds, rng.integers(60, 80, size=n)]).ravel()
    counts = rng.integers(1, 9, size=2 * n).astype(np.float32)
    obs = pd.DataFrame(index=[f"{code:016x}-1" for code in rng.integers(2**62, size=n)])
    for name, codes in {"kind": kinds, "sample": samples, "condition": samples % 2}.items():
        obs[name] = pd.Categorical(codes).rename_categories(str)
    adata = ad.AnnData(sp.csr_matrix((counts, genes, 2 * np.arange(n + 1))), obs)
    adata.obsm["X_umap"] = rng.normal(size=(n, 2))
    adata.uns["mlgmug_design"] = {"condition_key": ["condition"], "sample_key": "sample"}
    report, page = built(adata, key="kind")

    assert "of the 1,000,000 cells are drawn" in page.text and "volcano" in page.plots
    with_all_genes = len(report.html) - len(page.packed("gene-values")) + GENE_BYTES
    assert with_all_genes < 15e6


def test_the_genes_of_the_map_stay_within_their_budget(experiment, monkeypatch):
    monkeypatch.setattr("mlgmug.report._charts.GENE_BYTES", 6000)
    page = built(experiment)[1]
    genes = page.plots["map"]["genes"]
    assert len(page.packed("gene-values").replace(" ", "")) <= 6000
    assert {markers[0][0] for markers in page.plots["markers"]} <= set(genes)


def test_flagged_cells_are_drawn_and_an_unmeasured_gene_is_no_zero(experiment):
    adata = experiment.copy()
    gene = built(adata)[1].plots["markers"][0][0][0]
    lacking = (adata.obs["sample"] == adata.obs["sample"].iloc[0]).to_numpy()
    adata.X = sp.csr_matrix(adata.X.multiply(~np.outer(lacking, adata.var_names == gene)))
    genes = np.array([adata.var_names != "", adata.var_names != gene])
    record_measured(adata, Measured(lacking.astype(int), genes))
    adata.obs["qc"] = np.where(np.arange(adata.n_obs) % 10, "ok", "doublet")
    page = built(adata)[1]

    steps = page.gene(gene)[adata.obs_names].to_numpy()
    np.testing.assert_array_equal(steps == 255, lacking)
    np.testing.assert_array_equal(steps[~lacking] > 0, adata[~lacking, gene].X.toarray()[:, 0] > 0)
    assert page.table("qc")["Doublet"].astype(int).sum() == 90


def test_a_report_shows_and_saves_itself(tmp_path):
    report = build(small(), key="cell_type")
    assert len(repr(report)) < 300 and report._repr_html_().startswith("<iframe")

    (tmp_path / "markers.csv").write_text("mine")
    with pytest.raises(FileExistsError, match="markers.csv"):
        report.save(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    for path in (report.save(tmp_path / "new"), report.save(tmp_path / "run #1.html")):
        links = Page(path.read_text(encoding="utf-8")).links
        files = [path.parent / unquote(link) for link in links if link[0] != "#"]
        assert len(files) > 1 and all(file.is_file() for file in files)


def test_scmug_modules_are_described():
    adata = mm.datasets.pancreas()[::8].copy()
    terms = {"matrix": "COL", "ribosome": "RPL", "carriers": "SLC"}
    modules = {
        name: list(adata.var_names[adata.var_names.str.match(start)])
        for name, start in terms.items()
    }
    mm.tl.scmug(adata, modules=modules, n_clusters=4)
    report, page = built(adata)
    assert list(report.left_out) == ["Condition effects"] and "Liang and Du" in page.text
    assert set(report.tables["separating"]["name"]) == set(modules)
    assert "translation" in " ".join(
        report.tables["enrichment_modules"].query("set == 'ribosome'")["term"]
    )


def test_a_mudata_is_read_through_its_rna():
    import mudata

    adata = small(n_samples=2)
    proteins = np.random.default_rng(0).poisson(5, (300, 30)).astype(np.float32)
    other = ad.AnnData(proteins, adata.obs[[]], pd.DataFrame(index=[f"p{n}" for n in range(30)]))
    with own_columns():
        both = mudata.MuData({"protein": other, "rna": adata})
    check(both, condition_key="condition", markers={"A": ["gene_1"]})
    mm.tl.cluster(both, condition_key="condition", sample_key="sample", n_clusters=3)
    report, page = built(both)
    adata.obs["found"] = both.obs["mlgmug"]
    expected = mm.tl.markers(adata, key="found", condition_key="condition")
    pd.testing.assert_frame_equal(report.tables["markers"], expected)
    assert list(report.left_out) == SIMULATED and page.plots["shares"]["bySample"]


def test_names_stay_text():
    evil = r"<script>$\x{$</script>"
    adata = small(n_samples=2, n_changed=10)
    adata.var_names = evil + adata.var_names
    adata.obs[evil] = adata.obs["condition"].cat.rename_categories([evil + "1", "=细胞"])
    mm.tl.mlg(adata, condition_key=evil, sample_key="sample", views=["pca"], n_clusters=3)
    genes = list(mm.tl.markers(adata).query("cluster == '0'")["gene"][:2])
    report, page = built(adata, markers={evil: genes})
    assert list(report.left_out) == ["GO terms"]
    assert report.html.count("<script") == 4 and f"{evil} (0" in page.text


@pytest.mark.parametrize(
    ("case", "step", "reason"),
    [
        ("one cluster", "Markers", "one cluster only"),
        ("scaled", "Quality flags", "scaled values"),
        ("confounded", "Changes in abundance", "confounded with 'day'"),
        ("tiny", "Changes in expression", "enough cells"),
    ],
)
def test_a_step_is_left_out_with_its_reason(case, step, reason):
    adata = small(n_cells=30 if case == "tiny" else 300, n_samples=2)
    adata.obs["day"] = adata.obs["condition"].cat.codes
    if case == "scaled":
        adata.X = (dense := adata.X.log1p().toarray()) - dense.mean(axis=0)
    mm.tl.mlg(
        adata,
        condition_key="condition",
        sample_key="sample",
        batch_key="day" if case == "confounded" else None,
        views=["pca"],
        n_clusters=1 if case == "one cluster" else 3,
    )
    report, page = built(adata)
    assert reason in report.left_out[step] and report.left_out[step] in page.text
    assert len(page.plots["map"]["x"]) == adata.n_obs
    assert report.tables["cluster_summary"]["n_cells"].sum() == adata.n_obs


def test_a_fault_costs_one_step(monkeypatch):
    monkeypatch.setattr("mlgmug.report._findings.cluster_quality", lambda *_, **__: 1 / 0)
    report = build(small(), key="cell_type")
    assert "ZeroDivisionError" in report.left_out["Quality flags"] and len(report.tables["markers"])


def test_damaged_and_shallow_cells_are_flagged_and_real_types_are_not():
    adata, rng = mm.datasets.pancreas(), np.random.default_rng(0)
    kinds, counts = adata.obs["cell_type"].to_numpy(dtype=object), adata.X.toarray()
    half = rng.random(adata.n_obs) < 0.3
    kinds[half & (kinds == "alpha")], kinds[half & (kinds == "beta")] = "damaged", "shallow"
    counts[kinds == "shallow"] = rng.binomial(counts[kinds == "shallow"].astype(int), 0.15)
    rate = counts.sum(axis=1) * np.where(kinds == "damaged", 0.4, 0.03) / 5
    counts = np.c_[counts, rng.poisson(rate[:, None], (len(rate), 5))]
    genes = [*adata.var_names, *(f"MT-ND{number}" for number in range(1, 6))]
    adata = ad.AnnData(
        sp.csr_matrix(counts), adata.obs.assign(kind=kinds), pd.DataFrame(index=genes)
    )

    report, page = built(adata, key="kind")
    flags = report.tables["cluster_summary"].set_index("cluster")["flag"].drop("beta")
    assert dict(flags[flags != ""]) == {"damaged": "mitochondrial share", "shallow": "library size"}
    assert re.search("Cluster damaged may be damaged cells.*from cluster alpha. Next: ", page.text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": ["condition=ctrl"]}, "Choose from: 'condition=condition_1'"),
        ({"pair_key": "smaple"}, "Choose from: 'sample'"),
        ({"pair_key": "condition"}, "cannot be a condition"),
        ({"markers": {"T": ["CD3D"]}}, "None of the markers"),
    ],
)
def test_check_refuses_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        check(small(), condition_key="condition", **options)
