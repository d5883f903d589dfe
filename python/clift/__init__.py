"""Predictions, DeepSHAP and mutagenesis from Keras, PyTorch and ONNX models.

model = clift.load("model.h5")
scores = model.shap(sequences)["counts"]
"""

from ._inputs import one_hot
from ._library import version
from ._load import load
from ._model import Model
from ._torch import from_torch

__all__ = ["Model", "from_torch", "load", "one_hot"]
__version__ = version()
