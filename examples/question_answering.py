"""Answers questions with DistilBERT, through ONNX, and checks the answers against PyTorch's.

    pip install clift torch transformers onnxscript
    python question_answering.py [distilbert.onnx]

The first run exports the model from the Hugging Face hub. Answering needs only clift and the
tokenizer, and one export serves any number of questions of any length.
"""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

import clift

NAME = "distilbert/distilbert-base-cased-distilled-squad"
INPUTS, OUTPUTS = ["input_ids", "attention_mask"], ["start_logits", "end_logits"]
LONGEST_ANSWER = 30  # tokens

PASSAGES = {
    "A promoter is a stretch of DNA just upstream of a gene, where RNA polymerase binds to start "
    "transcription. Enhancers can lie a million bases away, and reach their promoters through "
    "loops that cohesin makes. The protein CTCF marks where those loops end.": [
        "What binds to a promoter?",
        "How far away can an enhancer be?",
        "Which protein marks the ends of loops?",
    ],
    "The Eiffel Tower was finished in 1889 for the World's Fair in Paris. It is 330 metres tall.": [
        "When was the tower finished?",
        "How tall is it?",
    ],
}


def export(module: torch.nn.Module, example: Mapping[str, torch.Tensor], path: Path) -> None:
    open_axes = {0: "batch", 1: "length"}
    torch.onnx.export(
        module,
        kwargs={name: example[name] for name in INPUTS},
        f=path,
        input_names=INPUTS,
        output_names=OUTPUTS,
        dynamic_shapes=dict.fromkeys(INPUTS, open_axes),
        external_data=False,
        dynamo=True,
        verbose=False,
    )


def best_span(logits: Mapping[str, Any], row: int, in_passage: NDArray[Any]) -> tuple[int, int]:
    """The first and last tokens whose logits have the largest sum."""
    start, end = (np.asarray(logits[name][row]) for name in OUTPUTS)
    allowed = np.triu(np.tril(np.outer(in_passage, in_passage), LONGEST_ANSWER - 1))
    first, last = divmod(int(np.where(allowed, start[:, None] + end, -np.inf).argmax()), len(end))
    return first, last


def main(path: Path) -> None:
    tokenizer = AutoTokenizer.from_pretrained(NAME)
    module = AutoModelForQuestionAnswering.from_pretrained(NAME).eval()
    if not path.exists():
        export(module, tokenizer(list(PASSAGES), padding=True, return_tensors="pt"), path)
    model = clift.load(path)

    for passage, questions in PASSAGES.items():
        tokens = tokenizer(questions, [passage] * len(questions), padding=True, return_tensors="np")
        ours = model.run({name: tokens[name] for name in INPUTS})
        with torch.no_grad():
            theirs = module(**{name: torch.from_numpy(tokens[name]) for name in INPUTS})

        for row, question in enumerate(questions):
            in_passage = np.array([part == 1 for part in tokens.sequence_ids(row)])
            first, last = best_span(ours, row, in_passage)
            expected = best_span(theirs, row, in_passage)
            begin, end = tokens.token_to_chars(row, first)[0], tokens.token_to_chars(row, last)[1]
            print(f"{question:40} {passage[begin:end]}")
            if (first, last) != expected:
                sys.exit(f"clift chose the tokens {first, last}, but PyTorch {expected}")
    print("All spans are PyTorch's.")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "distilbert.onnx"))
