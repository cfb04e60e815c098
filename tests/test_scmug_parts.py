"""scMUG's parts against the authors' program, and the scalable forms against the dense ones."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag
from scipy.stats import nbinom
from sklearn.cluster import SpectralClustering

import mlgmug as mm
from mlgmug.graph._similarity import agreement, global_similarity, local_similarity
from mlgmug.modules import coexpression, expand, read_gene_sets
from mlgmug.partition import spectral
from mlgmug.views._autoencoder import Training, autoencoder
from mlgmug.views._likelihood import log_likelihood


@pytest.fixture(scope="module")
def reference(shared):
    return shared.parent / "reference" / "scmug"


def test_similarities_equal_the_authors(reference):
    with np.load(reference / "similarity.npz") as file:
        saved = dict(file)
    points, identity = list(saved["points"]), np.eye(120)
    runs = [pair for centres in saved["centres"] for pair in zip(points, centres)]
    np.testing.assert_allclose(agreement(runs) @ identity, saved["global_similarity"], atol=1e-4)
    np.fill_diagonal(saved["local_similarity"], 0)
    local = local_similarity(points) @ identity
    np.testing.assert_allclose(local, saved["local_similarity"], atol=1e-5)


@pytest.mark.parametrize(
    ("name", "cutoffs"),
    [
        ("yan", [1.0, 1.0, 1.0, 1.0]),
        ("li", [0.55, 0.53, 0.62]),
        ("darmanis", [0.51, 0.48, 0.52, 0.56]),
        ("baron_human_sub", [0.29, 0.30, 0.31, 0.29]),
    ],
)
def test_expansion_cutoffs_equal_the_authors(load, reference, name, cutoffs):
    data = mm.data.prepare(load(name))
    network = coexpression(data)
    names = data.genes[network.genes]
    modules = read_gene_sets(reference / "modules" / name.split("_")[0]).values()
    assert [expand(network, np.flatnonzero(names.isin(genes)))[0] for genes in modules] == cutoffs


@pytest.mark.parametrize("alpha", [0, 0.1, 1])
def test_scalable_form_gives_the_dense_clusters(alpha):
    rng = np.random.default_rng(0)
    types = rng.choice(5, 1000, p=[0.3, 0.25, 0.2, 0.15, 0.1])
    centres = 5 * np.array([[0, 0], [1, 0], [0, 1], [1, 1], [2, 0.5]])
    points = [centres[types] + rng.normal(size=(1000, 2)) for _ in range(3)]
    overall = alpha * global_similarity(points, 5, 3)
    dense = (overall + local_similarity(points)) @ np.eye(1000)
    expected = SpectralClustering(5, affinity="precomputed", random_state=0).fit_predict(dense)
    found = spectral(overall + local_similarity(points, n_sampled=400), 5, pieces=1)
    assert mm.metrics.ari(expected, found) > 0.97
    assert mm.metrics.ari(types, found) > 0.9


@given(st.integers(0, 10**5), st.floats(-8, 11), st.floats(1e-3, 1e3), st.floats(-10, 10))
def test_likelihood_equals_scipy(x, log_mean, theta, logit):
    nb = nbinom.logpmf(x, theta, theta / (theta + np.exp(log_mean)))
    log_pi, log_rest = -np.logaddexp(0, [-logit, logit])
    zinb = np.logaddexp(log_pi if x == 0 else -np.inf, log_rest + nb)
    parts = torch.tensor([[x], [log_mean], [theta], [logit]], dtype=torch.float64)
    found = [log_likelihood(*parts[:3]), log_likelihood(*parts)]
    np.testing.assert_allclose(found, [nb, zinb], rtol=1e-6, atol=1e-6)


@given(st.lists(st.integers(1, 25), min_size=2, max_size=8), st.integers(1, 12))
def test_spectral_gives_exactly_n_clusters_on_disconnected_graphs(sizes, n_clusters):
    graph = sp.csr_matrix(block_diag(*(1 - np.eye(size) for size in sizes)))
    n_clusters = min(n_clusters, sum(sizes))
    assert len(np.unique(spectral(graph, n_clusters))) == n_clusters


def test_isolated_cells_make_no_clusters_of_their_own():
    graph = sp.block_diag([1 - np.eye(size) for size in (60, 50, 40, 1, 1, 2)], format="csr")
    for n_clusters in (3, None):
        labels = spectral(graph, n_clusters)
        assert labels.max() == 2
        assert mm.metrics.ari(np.repeat([0, 1, 2], [60, 50, 40]), labels[:150]) == 1


def test_training_leaves_torchs_global_seed_alone():
    data, before = mm.data.prepare(mm.datasets.pancreas()[:50]), torch.get_rng_state()
    autoencoder(data, data.variable_genes(20), Training(min_steps=2))
    assert torch.equal(before, torch.get_rng_state())
