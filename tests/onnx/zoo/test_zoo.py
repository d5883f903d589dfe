"""Other people's models, exported here or taken from the Hugging Face hub; see `run`."""

import subprocess
import sys
from functools import cache
from pathlib import Path

import checks
import huggingface_hub
import numpy as np
import onnxruntime
import pytest
import timm
import torch
from exporting import export
from published import RECIPES
from transformers import AutoTokenizer

import clift

EXAMPLES = Path(__file__).resolve().parents[3] / "examples"


@cache
def recorded(name):
    module = RECIPES[name].model()
    return module, RECIPES[name].record(module)


@pytest.mark.parametrize(
    "name, form", [(name, form) for name in RECIPES for form in RECIPES[name].forms.split()]
)
def test_model_of_dna(name, form, tmp_path):
    (module, record), recipe = recorded(name), RECIPES[name]
    inputs, path = checks.inputs_of(record), tmp_path / "model.onnx"
    export(module, inputs, recipe.outputs, form, path)
    model = clift.load(path)
    checks.assert_outputs(model.run(inputs), record)
    checks.assert_scores_add_up(model, record)
    if recipe.has_rules:
        checks.assert_scores_match(model, record)
    checks.assert_mutagenesis_is_whole(model, record, window=2)


@pytest.mark.parametrize("name", ["enformer", "borzoi", "grelu-transformer"])
def test_from_torch(name):
    module, record = recorded(name)
    found = clift.from_torch(module, RECIPES[name].length).predict(record[checks.SEQUENCE])
    for pair in zip(found.values(), checks.part(record, "expected/").values(), strict=True):
        checks.assert_close(*pair)


def test_minilm():
    path = huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    tokenizer = AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    model, session = clift.load(path), onnxruntime.InferenceSession(path)
    for texts in (
        ["Enhancers act at a distance.", "No.", "A promoter lies just upstream of its gene."],
        ["One export takes any length. " * 40],
    ):
        inputs = dict(tokenizer(texts, padding=True, return_tensors="np"))
        [expected] = session.run(None, inputs)
        checks.assert_close(model.run(inputs)["last_hidden_state"], expected)


@pytest.mark.parametrize("form", ["legacy-13-N", "dynamo-18-1"])
def test_resnet(form, tmp_path):
    module = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    inputs = {"image": np.random.default_rng(0).standard_normal((3, 3, 224, 224), np.float32)}
    export(module, inputs, ["logits"], form, path := tmp_path / "resnet.onnx")
    with torch.no_grad():
        expected = module(torch.from_numpy(inputs["image"])).numpy()
    checks.assert_close(clift.load(path).run(inputs)["logits"], expected)


def test_question_answering(tmp_path):
    command = [sys.executable, EXAMPLES / "question_answering.py"]
    output = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert "CTCF" in output and "1889" in output
    assert output.endswith("All spans are PyTorch's.\n")
