"""What must hold for any export.

A record is a dict of arrays, from zoo/exporting.py: the inputs by name, PyTorch's outputs under
"expected/NAME", "references" (N, R, ...) for the sequences, and tangermeme's hypothetical scores
under "scores/HEAD" if it has a rule for every layer.
"""

import numpy as np

import clift

TOLERANCE = 1e-4
SEQUENCE = "sequence"


def load_graph(graph, folder, **options):
    path = folder / "graph.onnx"
    path.write_bytes(graph.SerializeToString())
    return clift.load(path, **{"device": "cpu", "threads": 1} | options)


def part(record, prefix):
    return {key.removeprefix(prefix): x for key, x in record.items() if key.startswith(prefix)}


def inputs_of(record):
    return {key: x for key, x in record.items() if "/" not in key and key != "references"}


def length_of(record):
    return max(record[SEQUENCE].shape[1:])


def assert_close(found, expected, tolerance=TOLERANCE):
    """Absolutely, and in each sample's relative L2 error."""
    assert found.shape == expected.shape
    assert abs(found - expected).max() <= tolerance * max(1, abs(expected).max())
    flat = len(found), -1
    errors, sizes = (np.linalg.norm(x.reshape(flat), axis=1) for x in (found - expected, expected))
    assert (errors <= tolerance * sizes).all(), errors / sizes


def assert_outputs(found, record):
    expected = part(record, "expected/")
    assert list(found) == list(expected)
    for name, values in expected.items():
        assert_close(found[name], values)


def assert_scores_match(model, record):
    expected = part(record, "scores/")
    assert expected
    found = model.shap(record[SEQUENCE], heads=list(expected), references=record["references"])
    for head, scores in expected.items():
        assert_close(found[head], scores)


def targets(model, sequences, output, index):
    return model.run({SEQUENCE: sequences})[output].reshape(len(sequences), -1)[:, index]


def last_head(record):
    """The last value of the last output: its name as a head, its output and its index."""
    output, values = list(part(record, "expected/").items())[-1]
    index = values[0].size - 1
    return f"{output}:{index}" if index else output, output, index


def assert_scores_add_up(model, record):
    """To the difference from the references, within 1e-4 of the scores' total size."""
    x, references = record[SEQUENCE], record["references"]
    head, *target = last_head(record)
    [scores] = model.shap(x, heads=head, references=references, projected=True).values()
    baselines = targets(model, references.reshape(-1, *x.shape[1:]), *target)
    differences = targets(model, x, *target) - baselines.reshape(len(x), -1).mean(1)
    errors, sizes = abs(scores.sum((1, 2), np.float64) - differences), abs(scores).sum((1, 2))
    assert (errors <= TOLERANCE * np.minimum(sizes, 1)).all(), (errors, differences)
    assert (abs(differences) > 10 * TOLERANCE * np.minimum(sizes, 1)).any(), "a trivial case"


def assert_mutagenesis_is_whole(model, record, window):
    """Its effects are those of whole predictions of each substitution."""
    x = record[SEQUENCE][0]
    head, *target = last_head(record)
    [effects] = model.ism(x, heads=head, window=window).values()

    def channels_last(array):
        return array.swapaxes(-1, -2) if x.shape[0] == 4 else array

    start = length_of(record) // 2 - window // 2
    changed = np.tile(x, (window, 4, 1, 1))
    for position in range(window):
        channels_last(changed)[position, :, start + position] = np.eye(4)
    values = targets(model, np.concatenate([x[None], *changed]), *target)
    expected = values[1:].reshape(window, 4) - values[0]
    rounding = 2e-6 * max(1, abs(values).max())
    assert abs(channels_last(effects) - expected).max() <= rounding
    assert abs(expected).max() > 10 * rounding, "a trivial case"
