"""Predictions, DeepSHAP, mutagenesis and gradients from Keras, PyTorch and ONNX models.

model = clift.load("model.h5")
scores = model.shap(sequences)["counts"]
"""

from ._command import demo
from ._inputs import one_hot
from ._library import version
from ._load import load
from ._logo import plot_logo
from ._model import Model
from ._read import read
from ._torch import from_torch

__all__ = ["Model", "demo", "from_torch", "load", "one_hot", "plot_logo", "read"]
__version__ = version()
