"""Our plots, and scanpy's, on saved results."""

import anndata as ad
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import scanpy as sc

import mlgmug as mm

plt.switch_backend("agg")


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    adata = mm.simulate.counts(n_cells=500, n_genes=600, separation=1.5, n_samples=2)
    adata.obs["condition"] = adata.obs["condition"].cat.rename_categories(["_first", r"$\oops$"])
    mm.tl.cluster(adata, condition_key="condition", sample_key="sample", n_clusters=3)
    adata.write_h5ad(path := tmp_path_factory.mktemp("plots") / "result.h5ad")
    return ad.read_h5ad(path)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


PLOTS = "force overlap snr weights tree composition abundance confidence markers"


@pytest.mark.parametrize("name", PLOTS.split())
def test_a_plot_draws_on_the_given_axes_and_labels_them(result, name):
    figure, ax = plt.subplots()
    assert getattr(mm.pl, name)(result, ax=ax) is ax
    figure.canvas.draw()
    assert ax.get_xlabel() and ax.get_ylabel() and ax.has_data()


def test_names_stay_text(result):
    ax = mm.pl.force(result, color="condition")
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_first", r"\$\oops\$"]


@pytest.mark.parametrize("layout", [mm.pl.force_layout, mm.pl.umap_layout])
def test_layouts_keep_clusters_together(result, layout):
    points = layout(result.obsp["mlgmug_connectivities"])
    assert mm.metrics.knn_accuracy(points, result.obs["mlgmug"]) > 0.95
    np.testing.assert_array_equal(layout(result.obsp["mlgmug_connectivities"]), points)


def test_umap_draws_every_cell(result):
    assert len(mm.pl.umap(result).collections[0].get_offsets()) == result.n_obs


def test_large_data_are_drawn_from_a_sample(result, monkeypatch):
    monkeypatch.setattr("mlgmug.pl._graphs.MAX_CELLS", 480)
    drawn = mm.pl.force(result).collections[0]
    colours = drawn.get_facecolors() @ [1, 10, 100, 0]
    assert len(colours) == 240
    assert mm.metrics.knn_accuracy(np.asarray(drawn.get_offsets()), colours.astype(str)) > 0.9


def test_scanpy_works_on_a_result(result):
    adata = result.copy()
    sc.tl.umap(adata, neighbors_key="mlgmug")
    assert mm.metrics.knn_accuracy(adata.obsm["X_umap"], adata.obs["mlgmug"]) > 0.95
    sc.tl.paga(adata, groups="mlgmug", neighbors_key="mlgmug")
    assert adata.uns["paga"]["connectivities"].shape == (3, 3)

    sc.pl.paga(adata, show=False)
    assert len(sc.pl.umap(adata, color=["mlgmug", "mlgmug_confidence"], show=False)) == 2
    view = adata.uns["mlgmug"]["views"]["obsm"].iloc[0]
    assert sc.pl.embedding(adata, view, color="mlgmug", show=False).has_data()
    genes = list(mm.tl.markers(adata).query("rank == 1")["gene"])
    assert sc.pl.dotplot(adata, genes, "mlgmug", show=False)["mainplot_ax"].has_data()


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 1, 0], [1, 2, 0]])
def test_volcano_names_stand_on_their_own_points(order):
    table = pd.DataFrame({"gene": ["UP", "FLAT", "DOWN"], "log2_fold_change": [3.0, 0.1, -2.0]})
    table = table.assign(pvalue=[1e-9, 1e-6, 1e-3], padj=[1e-7, np.nan, 0.01], mean=5.0)
    table = table.assign(cluster="0", condition="diet", level="fat", reference="chow")
    ax = mm.pl.volcano(table.iloc[order])
    assert [text.get_text() for text in ax.texts] == ["UP", "DOWN"]
    np.testing.assert_allclose([text.xy for text in ax.texts], [[3, 9], [-2, 3]])
    plt.close(ax.figure)
