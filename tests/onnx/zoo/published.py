"""Published architectures from their authors' packages, narrow enough to check in seconds."""

from functools import partial

import grelu.model.models as grelu
from borzoi_pytorch import Borzoi
from borzoi_pytorch.pytorch_borzoi_transformer import Attention, get_positional_embed
from enformer_pytorch import Enformer
from exporting import Recipe
from torch import nn

BORZOI_LENGTH = 4096


def enformer():
    """Only with `use_tf_gamma` does it export, since ONNX has no lgamma.

    That table of positions is for 1,536 bins, and heads of 192 channels.
    """
    return Enformer.from_hparams(
        dim=192,
        depth=2,
        heads=1,
        attn_dim_key=8,
        num_downsamples=3,
        dim_divisible_by=16,
        target_length=24,
        output_heads={"human": 5, "mouse": 3},
        use_tf_gamma=True,
    )


def borzoi():
    """The package fixes the widths of its convolutions. Only the newer exporter takes it."""
    model = Borzoi.from_hparams(
        dim=32, depth=2, heads=2, attn_dim_key=8, attn_dim_value=16, bins_to_return=96
    )
    model.human_head = nn.Conv1d(1920, 5, 1)
    for layer in model.modules():
        if isinstance(layer, Attention):  # Its table of positions is made for 524,288 bases.
            features = layer.num_rel_pos_features
            layer.positions = get_positional_embed(BORZOI_LENGTH // 128, features, "cpu")
    return model


def grelu_borzoi():
    widths = {"stem_channels": 32, "init_channels": 32, "channels": 64}
    attention = {"n_heads": 2, "key_len": 8, "value_len": 16, "n_pos_features": 8}
    return grelu.BorzoiModel(2, n_transformers=2, crop_len=4, **widths, **attention)


POOLED = {"n_tasks": 2, "pool_func": "max", "pool_size": 4}
RECIPES = {
    "enformer": Recipe(
        enformer,
        "legacy-17-1 dynamo-18-N",
        length=1536 << 3,
        channels_last=True,
        outputs=("human", "mouse"),
    ),
    "borzoi": Recipe(borzoi, "dynamo-18-1 dynamo-20-N", length=BORZOI_LENGTH),
    "grelu-dilated": Recipe(
        partial(grelu.DilatedConvModel, 2, channels=16, n_conv=4),
        "legacy-13-N dynamo-18-1",
        has_rules=True,
        length=256,
    ),
    "grelu-conv": Recipe(
        partial(grelu.ConvModel, **POOLED, n_conv=3, norm=True, residual=True, act_func="gelu"),
        "legacy-13-N dynamo-18-2",
        has_rules=True,
        length=256,
    ),
    "grelu-gru": Recipe(
        partial(grelu.ConvGRUModel, **POOLED, gru_norm=True), "legacy-17-N dynamo-18-2", length=256
    ),
    "grelu-transformer": Recipe(
        partial(grelu.ConvTransformerModel, **POOLED, n_heads=2, norm=True),
        "legacy-17-N dynamo-18-2",
        length=256,
    ),
    "grelu-borzoi": Recipe(grelu_borzoi, "legacy-17-N dynamo-18-1", length=BORZOI_LENGTH),
}
