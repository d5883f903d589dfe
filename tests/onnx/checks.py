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


class Target:
    """One value of a record's last output; by default, the last."""

    def __init__(self, model, record, index=-1):
        self.model, self.x, self.references = model, record[SEQUENCE], record["references"]
        self.output, values = list(part(record, "expected/").items())[-1]
        self.index = index % values[0].size
        self.head = f"{self.output}:{self.index}" if values[0].size > 1 else self.output

    def of(self, sequences):
        outputs = self.model.run({SEQUENCE: sequences})[self.output]
        return outputs.reshape(len(sequences), -1)[:, self.index]

    def projected_scores(self):
        options = {"heads": self.head, "references": self.references, "projected": True}
        [scores] = self.model.shap(self.x, **options).values()
        return scores.astype(np.float64)

    def differences_from_references(self):
        return self.of(self.x) - [self.of(references).mean() for references in self.references]

    def effects(self, window):
        """Of substitutions in the first sequence: by mutagenesis, and by whole predictions."""
        x = self.x[0]

        def channels_last(array):
            return array.swapaxes(-1, -2) if x.shape[0] == 4 else array

        [found] = self.model.ism(x, heads=self.head, window=window).values()
        start, changed = max(x.shape) // 2 - window // 2, np.tile(x, (window, 4, 1, 1))
        for position in range(window):
            channels_last(changed)[position, :, start + position] = np.eye(4)
        values = self.of(np.concatenate([x[None], *changed]))
        return channels_last(found), values[1:].reshape(window, 4) - values[0]


def assert_scores_add_up(model, record):
    """Within 1e-4, or that share of the scores' total size if it is under 1."""
    target = Target(model, record)
    scores, differences = target.projected_scores(), target.differences_from_references()
    tolerances = TOLERANCE * np.minimum(abs(scores).sum((1, 2)), 1)
    assert (abs(scores.sum((1, 2)) - differences) <= tolerances).all()
    assert (abs(differences) > 10 * tolerances).any(), "a trivial case"


def assert_mutagenesis_is_whole(model, record, window):
    target = Target(model, record)
    found, expected = target.effects(window)
    rounding = 2e-6 * max(1, abs(target.of(target.x[:1])[0]))
    assert abs(found - expected).max() <= rounding
    assert abs(expected).max() > 10 * rounding, "a trivial case"
