"""tangermeme and Ledidi take model.torch() as it is, and find what the demo model has learned."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from ledidi import ledidi
from numpy.testing import assert_allclose
from tangermeme.ablate import ablate
from tangermeme.deep_lift_shap import deep_lift_shap
from tangermeme.design import greedy_substitution
from tangermeme.marginalize import marginalize
from tangermeme.predict import predict
from tangermeme.saturation_mutagenesis import saturation_mutagenesis
from tangermeme.space import space

import clift

ROOT = Path(__file__).parents[2]
MOTIF, DECOY = "ATGACTCAT", "ACACGTTGG"
BACKGROUNDS = ["".join(row) for row in np.random.default_rng(0).choice(list("ACGT"), (8, 600))]


@pytest.fixture(scope="module")
def model():
    return clift.load(clift.demo() / "model.h5", device="cpu")


def tensor(sequences):
    return torch.from_numpy(clift.one_hot(sequences)).mT.to(torch.int8)


def inserted(motif, start, sequences=BACKGROUNDS):
    return [sequence[:start] + motif + sequence[start + len(motif) :] for sequence in sequences]


def assert_counts(found, model, sequences):
    assert_allclose(found, model.predict(sequences)["logcounts"], atol=1e-4)


@pytest.mark.parametrize("dtype", [None, torch.bfloat16])
def test_predict(model, dtype):
    logits, logcounts = predict(model.torch(), tensor(BACKGROUNDS), batch_size=3, dtype=dtype)
    assert_allclose(logits.mT, model.predict(BACKGROUNDS)["logits"], atol=1e-4)
    assert_counts(logcounts, model, BACKGROUNDS)


def test_controls_are_args():
    model = clift.load(ROOT / "tests" / "fixtures" / "models" / "bpnet.h5", device="cpu")
    x = tensor(BACKGROUNDS)[..., :200]
    controls = torch.randint(9, (8, 2, 120), generator=torch.Generator().manual_seed(0))
    found = predict(model.torch("counts"), x, args=(controls,), batch_size=3)
    assert_allclose(found, model.predict(x, controls=controls)["logcounts"], atol=1e-4)


def test_marginalize(model):
    before, after = marginalize(model.torch("counts"), tensor(BACKGROUNDS), MOTIF, start=296)
    assert_counts(before, model, BACKGROUNDS)
    assert_counts(after, model, inserted(MOTIF, 296))
    assert (after - before).mean() > 0.3


def test_space(model):
    x, gaps = tensor(BACKGROUNDS), [5, 30]
    _, after = space(model.torch("counts"), x, [MOTIF, MOTIF], [[gap] for gap in gaps], start=270)
    for number, gap in enumerate(gaps):
        assert_counts(after[:, number], model, inserted(MOTIF, 279 + gap, inserted(MOTIF, 270)))


def test_ablate(model):
    sequences = inserted(MOTIF, 296)
    before, after = ablate(model.torch("counts"), tensor(sequences), 290, 310, n=3, random_state=0)
    assert_counts(before, model, sequences)
    assert (before - after.mean(1)).mean() > 0.3


def test_saturation_mutagenesis(model):
    x = tensor(inserted(MOTIF, 296)[:1])
    before, after = saturation_mutagenesis(
        model.torch("counts"), x, start=296, end=305, raw_outputs=True
    )
    wanted = model.ism(x, start=296, window=9)["counts"]
    assert_allclose(after[..., 0] - before[:, None], wanted, atol=1e-4)


def test_a_greedy_design_chooses_the_motif(model):
    x = tensor(BACKGROUNDS[:1])
    start = model.predict(x)["logcounts"]
    mask = (torch.arange(600) - 300).abs() < 20
    goal = torch.from_numpy(start + 1)
    designed = greedy_substitution(
        model.torch("counts"), x, goal, [DECOY, MOTIF], input_mask=mask, max_iter=1
    )
    assert re.search("TGA[CG]TCA", "".join("ACGT"[base] for base in designed[0].argmax(0)[270:330]))
    assert model.predict(designed)["logcounts"] > start + 0.3


@pytest.mark.parametrize("heads", ["counts", None])
def test_ledidi_reaches_its_goal_with_few_edits(model, heads):
    x = tensor(BACKGROUNDS[:1]).float()
    goal = torch.from_numpy(model.predict(x)["logcounts"] + 1)
    options = {"device": "cpu", "random_state": 0, "batch_size": 4, "max_iter": 300, "l": 0.005}
    designed = ledidi(model.torch(heads), x, goal, verbose=False, **options).detach().round()
    assert np.abs(model.predict(designed)["logcounts"] - goal.numpy()).mean() < 0.3
    assert 0 < (designed != x).any(1).sum(1).max() < 40


def test_deep_lift_shap_is_refused(model):
    module, x = model.torch("counts"), tensor(BACKGROUNDS[:1])
    with pytest.raises(RuntimeError, match="use model.shap"):
        deep_lift_shap(torch.nn.Sequential(module), x, references=tensor(BACKGROUNDS[1:3])[None])
    assert_counts(predict(module, x), model, BACKGROUNDS[:1])


def test_the_manual(tmp_path, monkeypatch):
    """Its blocks that need PyTorch are marked py, so the main suite leaves them out."""
    page = (ROOT / "docs" / "python.md").read_text()
    blocks = re.findall(r"^```py(?:thon)?\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    monkeypatch.chdir(tmp_path)
    Path("manual.py").write_text("".join(blocks))
    names = runpy.run_path("manual.py")
    assert (names["after"] - names["before"]).mean() > 0.3
    assert names["counts"](names["designs"]).mean() > names["counts"](names["X"][:1]) + 0.3
