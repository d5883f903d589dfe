"""ONNX files as people save, damage and misplace them; what is refused; and the limits."""

import os
import shutil
import tarfile

import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node as node

import clift

SEQUENCES = np.eye(4, dtype="f4")[np.random.default_rng(0).integers(4, size=(3, 12))].swapaxes(1, 2)
DATA = "model.onnx.data"


def model_of(nodes, constants=(), shape=("N", 4, 12), opset=18, element=TensorProto.FLOAT):
    """A model from `x` to `y`."""
    graph = helper.make_graph(
        nodes,
        "test",
        [helper.make_tensor_value_info("x", element, shape)],
        [onnx.ValueInfoProto(name="y")],
        [numpy_helper.from_array(np.asarray(v), name) for name, v in dict(constants).items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])


def network(seed=0, **options):
    weights = np.random.default_rng(seed).normal(size=(5, 4, 3)).astype("f4")
    nodes = [node("Conv", ["x", "w"], ["h"]), node("GlobalMaxPool", ["h"], ["y"])]
    return model_of(nodes, {"w": weights}, **options)


def save(model, path, external=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    options = {"location": path.name + ".data", "size_threshold": 0} if external else {}
    onnx.save(model, path, format="protobuf", save_as_external_data=external, **options)
    return path


def run(path, **options):
    return clift.load(path, device="cpu", **options).run({"x": SEQUENCES})["y"]


def refusal(path, **options):
    with pytest.raises((ValueError, OSError)) as caught:
        run(path, **options)
    return str(caught.value)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "folder/model.onnx"


@pytest.fixture
def expected(tmp_path):
    return run(save(network(), tmp_path / "plain.onnx"))


def test_the_content_tells_the_format(path, expected):
    assert_array_equal(run(save(network(), path.with_name("download"))), expected)


def test_weights_may_be_lists_halves_or_also_inputs(path, expected):
    model = network()
    weights = numpy_helper.to_array(model.graph.initializer[0])
    listed = helper.make_tensor("w", TensorProto.FLOAT, weights.shape, weights.ravel())
    model.graph.initializer[0].CopyFrom(listed)
    model.graph.input.append(helper.make_tensor_value_info("w", TensorProto.FLOAT, weights.shape))
    assert_array_equal(run(save(model, path)), expected)

    model = network()
    model.graph.initializer[0].CopyFrom(numpy_helper.from_array(weights.astype("f2"), "half"))
    model.graph.node.insert(0, node("Cast", ["half"], ["w"], to=TensorProto.FLOAT))
    assert 0 < abs(run(save(model, path)) - expected).max() < 5e-3


def test_a_data_file_is_found_beside_the_model(path, tmp_path, expected, monkeypatch):
    assert_array_equal(run(save(network(), path, external=True)), expected)
    assert_array_equal(run(path.parent), expected)
    with tarfile.open(tmp_path / "model.tar.gz", "w:gz") as archive:
        archive.add(path.parent, "folder")
    assert_array_equal(run(tmp_path / "model.tar.gz"), expected)
    monkeypatch.chdir(path.parent)
    assert_array_equal(run(path.name), expected)


def test_links_into_the_hubs_cache_are_followed(path, tmp_path, expected):
    save(network(), path, external=True)
    (tmp_path / "blobs").mkdir()
    for number, file in enumerate(list(path.parent.iterdir())):
        file.rename(tmp_path / f"blobs/{number}")
        file.symlink_to(f"../blobs/{number}")
    assert_array_equal(run(path), expected)


@pytest.mark.parametrize("location", ["../outside", "sub/../../outside", "{}/outside", "link"])
def test_no_data_is_read_outside_the_models_folder(path, tmp_path, location):
    save(network(), path, external=True)
    shutil.move(path.with_name(DATA), tmp_path / "outside")
    path.with_name("link").symlink_to("../outside")
    path.with_name("sub").mkdir()
    model = onnx.load(path, load_external_data=False)
    model.graph.initializer[0].external_data[0].value = location.format(tmp_path)
    path.write_bytes(model.SerializeToString())
    assert "the model's folder" in refusal(path)


def test_a_data_file_that_is_missing_or_short_is_named(path):
    data = save(network(), path, external=True).with_name(DATA)
    os.truncate(data, 100)
    assert f"{DATA}: the file is truncated" in refusal(path)
    data.write_text("version https://git-lfs.github.com/spec/v1\n" * 10)
    assert "Git LFS pointer" in refusal(path)
    data.unlink()
    assert f"{DATA}, which is missing" in refusal(path)


def test_folds_differ_by_their_data_files(tmp_path):
    paths = [save(network(k), tmp_path / f"fold_{k}/model.onnx", external=True) for k in range(2)]
    assert paths[0].read_bytes() == paths[1].read_bytes()
    np.testing.assert_allclose(run(tmp_path), (run(paths[0]) + run(paths[1])) / 2, atol=1e-6)


def test_a_file_that_is_cut_anywhere_is_refused(path):
    whole = save(network(), path).read_bytes()
    for size in range(2, len(whole)):
        path.write_bytes(whole[:size])
        assert "truncated" in refusal(path), size


def test_large_weights_are_read_from_their_place_in_the_file(path):
    """They outlive the file, whether they are used as they are, in part or transposed."""
    weights = np.random.default_rng(0).normal(size=(48, 48)).astype("f4")
    nodes = [
        node("Flatten", ["x"], ["a"]),
        node("MatMul", ["a", "w"], ["b"]),
        node("Gemm", ["b", "w"], ["c"], transB=1),
        node("Split", ["w"], ["top", "bottom"], num_outputs=2),
        node("Gemm", ["c", "bottom"], ["d"], transB=1),
        node("MatMul", ["d", "top"], ["y"]),
    ]
    whole = save(model_of(nodes, {"w": weights}), path).read_bytes()
    model = clift.load(path, device="cpu")
    path.write_bytes(whole[: len(whole) // 2])
    expected = SEQUENCES.reshape(3, -1) @ weights @ weights.T @ weights[24:].T @ weights[:24]
    np.testing.assert_allclose(model.run({"x": SEQUENCES})["y"], expected, atol=1e-2)
    assert "truncated" in refusal(path)


def test_everything_unsupported_is_listed_at_once(path):
    nodes = [
        node("NonZero", ["x"], ["a"]),
        node("Round", ["x"], ["b"], name="rounding"),
        node("Resize", ["a", "", "b"], ["c"], name="up", mode="cubic"),
        node("Resize", ["c", "", "b"], ["d"], mode="cubic"),
        node("FlashAttention", ["d"], ["e"], domain="lab"),
        node("MaxPool", ["e"], ["f"], name="pool", kernel_shape=[2, 2, 2]),
        node("Relu", ["f"], ["g"], name="odd", slope=2),
        node("NonZero", ["g"], ["y"]),
    ]
    message = refusal(save(model_of(nodes), path))
    assert "these ops are not supported: NonZero, lab.FlashAttention. " in message
    assert 'Round "rounding": its input must not depend' in message
    assert 'Resize "up" and 1 more: its mode is cubic' in message
    assert 'MaxPool "pool": windows of over 2 axes' in message
    assert 'Relu "odd": its attribute slope' in message


def test_unknown_ops_are_listed_before_a_length_is_asked_for(path):
    with pytest.raises(ValueError, match="`?input_length"):
        clift.load(save(network(shape=("N", 4, "L")), path))
    with pytest.raises(ValueError, match="not supported: NonZero"):
        clift.load(save(model_of([node("NonZero", ["x"], ["y"])], shape=("N", 4, "L")), path))


def test_what_no_output_needs_may_be_anything(path, expected):
    model = network()
    model.graph.node.append(node("NonZero", ["h"], ["unused"]))
    assert_array_equal(run(save(model, path)), expected)


@pytest.mark.parametrize("batch", ["N", 3])
def test_a_model_that_mixes_samples_is_refused(path, batch):
    model = model_of([node("Softmax", ["x"], ["y"], axis=0)], shape=(batch, 4, 12))
    assert 'Softmax "y": it does not treat the samples' in refusal(save(model, path))


def test_an_export_in_training_mode_is_refused(path):
    model = model_of([node("Dropout", ["x", "p", "on"], ["y"])], {"p": np.float32(0.5), "on": True})
    assert "eval()" in refusal(save(model, path))


def test_other_opsets_and_half_precision_are_refused(path):
    assert "opset 10, and only 11 to" in refusal(save(network(opset=10), path))
    assert "opset 99, and only 11 to" in refusal(save(network(opset=99), path))
    assert "in float32" in refusal(save(network(element=TensorProto.FLOAT16), path))


def branching(depth):
    """Doubles x, within that many Ifs."""
    last = node("Add", ["x", "x"], ["y0"])
    for level in range(depth):
        branch = helper.make_graph([last], "branch", [], [onnx.ValueInfoProto(name=f"y{level}")])
        other = helper.make_graph([], "other", [], [onnx.ValueInfoProto(name="x")])
        last = node("If", ["yes"], [f"y{level + 1}"], then_branch=branch, else_branch=other)
    return model_of([last, node("Identity", [f"y{depth}"], ["y"])], {"yes": True})


def test_a_branch_is_chosen_at_load(path):
    assert_array_equal(run(save(branching(16), path)), 2 * SEQUENCES)
    assert "nested over 16 deep" in refusal(save(branching(17), path))


def chain(count):
    names = ["x", *map(str, range(count - 1)), "y"]
    return model_of([node("Tanh", [a], [b]) for a, b in zip(names, names[1:], strict=False)])


def vast_constant():
    nodes = [node("EyeLike", ["square"], ["eye"]), node("Add", ["x", "eye"], ["y"])]
    return model_of([node("ConstantOfShape", ["size"], ["square"]), *nodes], {"size": [10**5] * 2})


def vast_weights():
    model = network()
    model.graph.initializer[0].dims[0] = 2**40
    return model


def vast_activation():
    nodes = [node("Tile", ["x", "repeats"], ["a"]), node("Relu", ["a"], ["y"])]
    return model_of(nodes, {"repeats": [1, 2**14, 2**14]})


@pytest.mark.parametrize(
    "make, cause",
    [
        (lambda: chain(10_001), "over 10000 of its nodes"),
        (vast_constant, "its constants would take over"),
        (vast_weights, "is too large"),
        (vast_activation, "over 1073741824 values for one sample"),
        (lambda: network(shape=(5000, 4, 12)), "over 4096 samples"),
        (lambda: network(shape=("N", 4, 2, 2, 3)), "has 5 axes"),
    ],
)
def test_limits(path, make, cause):
    assert cause in refusal(save(make(), path))
