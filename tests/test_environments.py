"""It runs where users are: beside other libraries' settings, and on another machine's result."""

import numpy as np
import pytest
import torch
from anndata import AnnData

import mlgmug as mm

CALLS = {
    "cluster": lambda adata: mm.tl.cluster(adata, condition_key="condition", key_added="found"),
    "mlg": lambda adata: mm.tl.mlg(adata, condition_key="condition", n_comps=4, key_added="found"),
    "scmug": lambda adata: mm.tl.scmug(
        adata, modules={"a": list(adata.var_names[:60])}, n_clusters=2, key_added="found"
    ),
}


@pytest.fixture
def adata():
    return mm.simulate.counts(2, n_cells=120, n_genes=150, separation=3)


@pytest.mark.parametrize("name", CALLS)
def test_torchs_global_settings_change_nothing_and_are_given_back(name, adata, request):
    usual = adata.copy()
    CALLS[name](usual)
    request.addfinalizer(lambda: torch.set_default_dtype(torch.float32))
    torch.set_default_dtype(torch.float64)
    with torch.inference_mode():
        CALLS[name](adata)
        assert torch.get_default_dtype() == torch.float64 and not torch.is_grad_enabled()
    assert adata.obs["found"].equals(usual.obs["found"])


@pytest.mark.parametrize("device", ["mps", "meta", "gpu"])
def test_a_device_that_cannot_work_is_refused_before_the_data_are_read(device):
    with pytest.raises(ValueError, match="Use 'cpu'"):
        mm.tl.cluster(AnnData(), device=device)


def test_a_result_from_a_gpu_is_subclustered_without_one(adata):
    mm.tl.cluster(adata, n_clusters=2)
    adata.uns["mlgmug"]["params"]["device"] = "cuda:7"
    mm.tl.subcluster(adata, "0", n_clusters=2)
    assert set(adata.obs["mlgmug_sub"]) == {"0.0", "0.1", "1"}


def test_a_mudata_is_led_by_its_rna_and_can_be_edited(adata, tmp_path):
    mudata = pytest.importorskip("mudata")
    wider = AnnData(np.random.default_rng(0).poisson(1.0, (120, 200)), adata.obs[[]])
    both = mudata.MuData({"activity": wider, "rna": adata})
    mm.tl.cluster(both, condition_key="condition", n_clusters=2)
    mm.tl.relabel(both, {"0": "T"})
    mm.tl.subcluster(both, "T", n_clusters=2)
    both.write(tmp_path / "both.h5mu")
    both = mudata.read_h5mu(tmp_path / "both.h5mu")
    mm.tl.cut(both, 3)
    assert set(both.obs["mlgmug_edited"]) == {"T", "1"}
    assert mm.tl.markers(both)["gene"].isin(adata.var_names).all()


NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no GPU.")


# "cpu:0" takes the path that the code has for a GPU.
@pytest.mark.parametrize("device", ["cpu:0", pytest.param("cuda", marks=NEEDS_GPU)])
@pytest.mark.parametrize("recipe", ["cluster", "mlg", "scmug"])
def test_every_recipe_finds_the_types_on_a_device(recipe, device):
    adata = mm.simulate.counts(1, n_cells=400, n_genes=1000, separation=2)
    run = getattr(mm.tl, recipe)
    run(adata, condition_key="condition", n_clusters=3, device=device, key_added="found")
    assert mm.metrics.ari(adata.obs["cell_type"], adata.obs["found"]) > 0.9
