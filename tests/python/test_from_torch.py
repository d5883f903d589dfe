"""clift.from_torch. It needs PyTorch, and so does not run in CI."""

import collections
import copy
import tempfile

import numpy as np
import pytest
from numpy.testing import assert_allclose

import clift

torch = pytest.importorskip("torch")
nn = torch.nn

LENGTH = 30
DNA = torch.eye(4)[np.random.RandomState(5).randint(4, size=(3, LENGTH))]
Pair = collections.namedtuple("Pair", "tracks total")


class Network(nn.Module):
    def __init__(self, finish=lambda tracks, total: total, channels_first=True):
        super().__init__()
        torch.manual_seed(0)
        self.finish, self.channels_first = finish, channels_first
        self.body = nn.Sequential(nn.Conv1d(4, 6, 5), nn.BatchNorm1d(6), nn.ReLU(), nn.Dropout())
        self.head = nn.Linear(6, 5)

    def forward(self, x):
        tracks = self.body(x if self.channels_first else x.mT)
        return self.finish(tracks, self.head(tracks.mean(2)))


@pytest.fixture(autouse=True)
def leaves_no_files(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    yield
    assert not list(tmp_path.glob("clift-*"))


def check(module, names, x=DNA.mT):
    got = clift.from_torch(module, LENGTH, device="cpu").predict(DNA.numpy())
    with torch.no_grad():
        expected = torch.utils._pytree.tree_leaves(copy.deepcopy(module).float().eval()(x))
    assert list(got) == names
    for ours, theirs in zip(got.values(), (e for e in expected if e is not None), strict=True):
        assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize(
    ("finish", "names"),
    [
        (lambda tracks, total: total, ["output"]),
        (lambda tracks, total: total.sum(1, keepdim=True).squeeze(), ["output"]),
        (lambda tracks, total: (tracks, None, [total]), ["output_0", "output_2_0"]),
        (lambda tracks, total: {"human": tracks, "mouse": total}, ["human", "mouse"]),
        (Pair, ["tracks", "total"]),
    ],
)
def test_outputs(finish, names):
    check(Network(finish), names)


def test_channels_last():
    check(Network(channels_first=False), ["output"], DNA)


def test_attention_and_recurrence():
    class Mixed(nn.Module):
        def __init__(self):
            super().__init__()
            self.lstm = nn.LSTM(4, 4, batch_first=True, bidirectional=True)
            self.encoder = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)

        def forward(self, x):
            return self.encoder(self.lstm(x)[0])

    check(Mixed(), ["output"], DNA)
    assert torch.backends.mha.get_fastpath_enabled()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
def test_leaves_the_module_as_it_was(dtype):
    module = Network().to(dtype)
    module.head.eval()
    weights, random = copy.deepcopy(module.state_dict()), torch.get_rng_state()
    check(module, ["output"])
    assert module.body.training and not module.head.training and module.head.weight.requires_grad
    torch.testing.assert_close(module.state_dict(), weights, rtol=0, atol=0)
    assert torch.equal(torch.get_rng_state(), random)


def test_scores_add_up():
    model = clift.from_torch(Network(), LENGTH, device="cpu")
    x, reference = DNA[0].numpy(), DNA[1].numpy()
    scores = model.shap(x, heads="output:2", references=reference[None], projected=True)
    change = (model.predict(x)["output"] - model.predict(reference)["output"])[2]
    assert_allclose(scores["output:2"].sum(), change, atol=1e-6)


@pytest.mark.parametrize("broken", [False, True], ids=["TorchScript", "torch.export"])
def test_either_exporter_is_enough(broken, monkeypatch):
    export = torch.onnx.export

    def only_one(*arguments, dynamo, **options):
        if dynamo == broken:
            raise ModuleNotFoundError("No module named 'onnxscript'")
        export(*arguments, dynamo=dynamo, **options)

    monkeypatch.setattr(torch.onnx, "export", only_one)
    check(Network(Pair), ["tracks", "total"])


def test_warns_of_an_ambiguous_layout():
    module = nn.Sequential(nn.Flatten(), nn.Linear(4 * LENGTH, 3))
    with pytest.warns(UserWarning, match="runs on both"):
        check(module, ["output"])
    model = clift.from_torch(module, LENGTH, channels_first=False, device="cpu")
    assert_allclose(model.predict(DNA.numpy())["output"], module(DNA).detach(), atol=1e-5)


@pytest.mark.parametrize(
    ("module", "error", "message"),
    [
        ("model.pt", TypeError, "not str; for a file, call clift.load"),
        (nn.Linear(7, 1), ValueError, r"does not run on one-hot DNA of 30 bases: on \(2, 4, 30\)"),
        (Network(lambda *_: "text"), ValueError, "must return tensors"),
        (Network(lambda _, y: y.sort()[0]), ValueError, "(?s)TorchScript.*TopK.*torch.export"),
        (Network(lambda _, y: y * float(y[0, 0] * 1e4 % 9)), ValueError, "gives other values"),
    ],
)
def test_refuses(module, error, message):
    with pytest.raises(error, match=message):
        clift.from_torch(module, LENGTH, device="cpu")


def test_run_keeps_the_length():
    with pytest.raises(ValueError, match=r"must have the shape \(N, 4, 30\)"):
        clift.from_torch(Network(), LENGTH, device="cpu").run({"sequence": np.ones((1, 4, 31))})
