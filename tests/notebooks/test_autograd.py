"""model.torch() has the values and the gradients of the modules that ../onnx/exports came from."""

import copy
from pathlib import Path

import numpy as np
import pytest
import torch
from layers import RECIPES
from torch.testing import assert_close

import clift

TESTS = Path(__file__).parents[1]
EXPORTS = sorted((TESTS / "onnx" / "exports").glob("*.onnx"))


def soft(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(1)).mul(2).softmax(1)


def pull_back(module, x, *args):
    """The outputs, and the gradient of a random weighting of them."""
    x = x.clone().requires_grad_()
    result = module(x, *args)
    outputs = [result] if torch.is_tensor(result) else list(result)
    generator = torch.Generator().manual_seed(2)
    sum((y * torch.randn(y.shape, generator=generator)).sum() for y in outputs).backward()
    return outputs, x.grad


@pytest.mark.parametrize("export", EXPORTS, ids=lambda path: path.stem)
def test_gradients_are_autograds(export):
    recipe = RECIPES[export.name.split(".")[0]]
    length = recipe.length if export.stem.endswith("NL") else None
    module = clift.load(export, device="cpu", input_length=length).torch()
    x = soft(3, 4, recipe.length)
    outputs, gradient = pull_back(module, x)
    wanted_outputs, wanted = pull_back(recipe.model(), x)
    assert_close(outputs, wanted_outputs, atol=1e-4, rtol=1e-4)
    assert (gradient - wanted).norm() < 1e-4 * wanted.norm()


def test_heads_are_values_of_the_outputs():
    model = clift.load(TESTS / "onnx" / "exports" / "both-strands.legacy-11-N.onnx", device="cpu")
    original = RECIPES["both-strands"].model()

    def chosen(x):
        y = original(x)
        return torch.stack([y[:, 1].sum(1), y.flatten(1)[:, 90]], 1)

    x = soft(2, 4, 96)
    assert_close(pull_back(model.torch(["y:sum:1", "y:90"]), x), pull_back(chosen, x))


@pytest.fixture(scope="module")
def bpnet():
    return clift.load(TESTS / "fixtures" / "models" / "bpnet-twotask.h5", device="cpu")


def test_a_bpnet_has_its_tracks_first_and_takes_controls(bpnet):
    x = torch.nn.functional.one_hot(soft(2, 4, 180).argmax(1), 4).mT
    controls = 3 * soft(2, 4, 100)
    wanted = {key: torch.from_numpy(y) for key, y in bpnet.predict(x, controls=controls).items()}
    assert_close(
        bpnet.torch()(x.to(torch.int8), controls), (wanted["logits"].mT, wanted["logcounts"])
    )

    x = x.float().requires_grad_()
    counts = bpnet.torch("counts", task=1)(x, controls)
    assert_close(counts, wanted["logcounts"][:, 2:].sum(1, keepdim=True))
    gradient = bpnet.gradient(x.detach(), heads="counts", task=1, controls=controls)["counts"]
    assert_close(torch.autograd.grad(counts.sum(), x)[0], torch.from_numpy(gradient))
    assert_close(bpnet.torch(controls=0)(x), bpnet.torch()(x, 0 * controls))


def test_both_outputs_of_a_bpnet_carry_gradients(bpnet):
    x = soft(1, 4, 180).requires_grad_()
    logits, logcounts = copy.deepcopy(bpnet.torch(controls=0))(x)
    (logits[0, 3, 40] + 2 * logcounts[0, 0]).backward()
    weights = {"logits": np.zeros((1, 100, 4)), "logcounts": [[2, 0, 0, 0]]}
    weights["logits"][0, 40, 3] = 1
    wanted = bpnet.gradient(x.detach(), weights=weights, controls=0)["weighted"]
    assert_close(x.grad, torch.from_numpy(wanted))


def test_indexing_several_outputs_as_a_tensor_gives_the_log_counts(bpnet):
    outputs = bpnet.torch(controls=0)(soft(2, 4, 180))
    assert_close(outputs[:, 1:3], outputs[1][:, 1:3])


def test_each_call_keeps_its_own_inputs_until_the_backward_pass(bpnet):
    module, x = bpnet.torch("counts"), soft(3, 4, 180).requires_grad_()
    controls = 3 * soft(3, 4, 100)
    wanted = bpnet.gradient(x.detach(), heads="counts", controls=controls)["counts"]
    total = module(x[:2], controls[:2]).sum() + module(x[2:], controls[2:]).sum()
    module(x.flip(2), controls.zero_())
    assert_close(torch.autograd.grad(total, x)[0], torch.from_numpy(wanted))


def test_what_cannot_be_right_is_refused(bpnet):
    x, controls = soft(1, 4, 180).requires_grad_(), soft(1, 4, 100)
    with pytest.raises(TypeError, match=r"model.torch\(controls=0\)"):
        bpnet.torch()(x)
    with pytest.raises(ValueError, match=r"\(N, 4, 180\), not \(1, 180, 4\)"):
        bpnet.torch()(x.mT, controls)
    with pytest.raises(ValueError, match="only X has a gradient"):
        bpnet.torch()(x, controls.clone().requires_grad_())
    with pytest.raises(ValueError, match="not a sum of outputs"):
        bpnet.torch("profile")
    y = bpnet.torch("counts")(x, controls).square().sum()
    with pytest.raises(RuntimeError, match="differentiate twice"):
        torch.autograd.grad(y, x, create_graph=True)[0].sum().backward()
