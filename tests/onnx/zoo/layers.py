"""Small PyTorch models of (N, 4, L) DNA, which between them have the layers of the field."""

import torch
import torch.nn.functional as F
from exporting import Recipe
from tangermeme.deep_lift_shap import BilinearOp
from torch import nn


class Mean(nn.Module):
    def forward(self, x):
        return x.mean(-1)


class Swap(nn.Module):
    def forward(self, x):
        return x.transpose(1, 2)


class Residual(nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)


class Attention(nn.Module):
    """Self-attention of (N, L, C), written so that tangermeme sees both products."""

    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        self.project, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.compare, self.mix = BilinearOp(), BilinearOp("bhij,bhjd->bhid")
        self.softmax = nn.Softmax(-1)

    def forward(self, x):
        q, k, v = self.project(x).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        weights = self.softmax(self.compare(q, k.transpose(-1, -2)) * q.shape[-1] ** -0.5)
        return self.out(self.mix(weights, v).transpose(1, 2).flatten(2))


def attention(width=16, heads=2, depth=1, pool=4):
    layers = [nn.Conv1d(4, width, 9, padding=4), nn.GELU(), nn.AvgPool1d(pool), Swap()]
    for _ in range(depth):
        feed = nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        layers += [
            Residual(nn.LayerNorm(width), Attention(width, heads)),
            Residual(nn.LayerNorm(width), *feed),
        ]
    return nn.Sequential(*layers, Swap(), Mean(), nn.Linear(width, 2))


class PooledAndMasked(nn.Module):
    """Enformer's pooling by attention, and then attention with a mask of minus infinity."""

    def __init__(self):
        super().__init__()
        self.stem, self.logits = nn.Conv1d(4, 8, 5, padding=2), nn.Conv1d(8, 8, 1)
        self.weigh, self.compare, self.mix = BilinearOp("...,...->..."), BilinearOp(), BilinearOp()
        self.softmax, self.head = nn.Softmax(-1), nn.Linear(8, 1)

    def forward(self, x):
        x = self.stem(x)
        weights = self.softmax(self.logits(x).unflatten(2, (-1, 4)))
        keys = self.weigh(x.unflatten(2, (-1, 4)), weights).sum(-1)
        queries = keys.transpose(1, 2)
        is_later = torch.ones(keys.shape[2], keys.shape[2]).triu(1).bool()
        scores = self.compare(queries, keys).masked_fill(is_later, -torch.inf)
        return self.head(self.mix(self.softmax(scores), queries).mean(1))


def gated():
    return nn.Sequential(
        *(nn.Conv1d(4, 24, 7, padding="same"), nn.GLU(1), Swap(), nn.RMSNorm(12, eps=1e-5)),
        *(nn.Linear(12, 12), nn.SiLU(), Swap(), nn.Conv1d(12, 8, 3, dilation=2)),
        *(nn.GELU("tanh"), Mean(), nn.Linear(8, 2), nn.Softplus()),
    )


def activations():
    kinds = [nn.ELU(), nn.LeakyReLU(0.1), nn.PReLU(8), nn.Tanh(), nn.SELU(), nn.Mish(), nn.ReLU6()]
    layers = [layer for kind in kinds for layer in (nn.Conv1d(8, 8, 3), kind)]
    return nn.Sequential(nn.Conv1d(4, 8, 5), *layers, Mean(), nn.Linear(8, 3), nn.Softmax(-1))


def basset():
    """Takes 96 bases."""
    return nn.Sequential(
        *(nn.Conv1d(4, 12, 11), nn.BatchNorm1d(12), nn.ReLU(), nn.MaxPool1d(3)),
        *(nn.Conv1d(12, 10, 5), nn.BatchNorm1d(10), nn.ReLU(), nn.MaxPool1d(4)),
        *(nn.Flatten(), nn.Linear(60, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Dropout(0.3)),
        *(nn.Linear(16, 3), nn.Sigmoid()),
    )


def deepsea():
    """Takes 96 bases, as an image of one row, like the original."""
    return nn.Sequential(
        *(nn.Unflatten(2, (1, -1)), nn.Conv2d(4, 12, (1, 8)), nn.ReLU(), nn.MaxPool2d((1, 4))),
        *(nn.Conv2d(12, 10, (1, 8)), nn.ReLU(), nn.MaxPool2d((1, 4), ceil_mode=True)),
        *(nn.Flatten(), nn.Linear(40, 3), nn.Sigmoid()),
    )


class Recurrent(nn.Module):
    """Every step's output of a recurrent layer, from and to (N, C, L)."""

    def __init__(self, layer):
        super().__init__()
        self.layer = layer

    def forward(self, x):
        if self.layer.batch_first:
            return self.layer(x.transpose(1, 2))[0].transpose(1, 2)
        return self.layer(x.permute(2, 0, 1))[0].permute(1, 2, 0)


def danq():
    """Takes 96 bases."""
    return nn.Sequential(
        *(nn.Conv1d(4, 10, 13), nn.ReLU(), nn.MaxPool1d(7)),
        Recurrent(nn.LSTM(10, 6, num_layers=2, bidirectional=True)),
        *(nn.Flatten(), nn.Linear(144, 8), nn.ReLU(), nn.Linear(8, 2), nn.Sigmoid()),
    )


class LastState(nn.Module):
    """A GRU, of which only the final states are read."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Conv1d(4, 8, 7, stride=4)
        self.gru = nn.GRU(8, 6, batch_first=True, bidirectional=True)
        self.head = nn.Linear(12, 2)

    def forward(self, x):
        _, state = self.gru(torch.tanh(self.stem(x)).transpose(1, 2))
        return self.head(torch.cat([state[0], state[1]], 1))


def encoder():
    layer = nn.TransformerEncoderLayer(16, 4, 32, batch_first=True)
    return nn.Sequential(
        *(nn.Conv1d(4, 16, 9, stride=4), Swap()),
        nn.TransformerEncoder(layer, 2, enable_nested_tensor=False),
        *(Swap(), nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(16, 2)),
    )


class RootMeanSquare(nn.Module):
    """RMSNorm as language models spell it out."""

    def __init__(self, width):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, x):
        return self.weight * (x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6))


class Rotary(nn.Module):
    """A block in the manner of Llama: causal attention, rotary positions, RMSNorm and SwiGLU."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Conv1d(4, 16, 4, stride=4)
        self.first, self.second = RootMeanSquare(16), RootMeanSquare(16)
        self.project, self.out = nn.Linear(16, 48, bias=False), nn.Linear(16, 16)
        self.up, self.down, self.head = nn.Linear(16, 48), nn.Linear(24, 16), nn.Linear(16, 2)

    @staticmethod
    def rotate(x):
        angles = torch.outer(torch.arange(x.shape[2]).float(), 100 ** -(torch.arange(4) / 4))
        angles = torch.cat([angles, angles], -1)
        return x * angles.cos() + torch.cat([-x[..., 4:], x[..., :4]], -1) * angles.sin()

    def forward(self, x):
        x = self.stem(x).transpose(1, 2)
        n, length, _ = x.shape
        parts = self.project(self.first(x)).chunk(3, -1)
        q, k, v = (part.view(n, length, 2, 8).transpose(1, 2) for part in parts)
        mixed = F.scaled_dot_product_attention(self.rotate(q), self.rotate(k), v, is_causal=True)
        x = x + self.out(mixed.transpose(1, 2).reshape(n, length, 16))
        gate, value = self.up(self.second(x)).chunk(2, -1)
        return self.head((x + self.down(F.silu(gate) * value))[:, -1])


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.down = nn.ModuleList(
            nn.Sequential(nn.Conv1d(width, 8, 4, stride=2, padding=1), nn.ELU())
            for width in (4, 8, 8)
        )
        self.up = nn.ModuleList(
            [
                nn.ConvTranspose1d(8, 8, 5, stride=2, padding=2, output_padding=1),
                nn.Sequential(nn.Upsample(scale_factor=2), nn.Conv1d(16, 8, 3, padding=1)),
                nn.Sequential(nn.Upsample(scale_factor=2, mode="linear"), nn.Conv1d(16, 4, 1)),
            ]
        )
        self.activations = nn.ModuleList(nn.Tanh() for _ in self.up)
        self.head = nn.Conv1d(8, 2, 5)

    def forward(self, x):
        skipped = []
        for down in self.down:
            skipped.append(x)
            x = down(x)
        for up, activation in zip(self.up, self.activations, strict=True):
            x = torch.cat([activation(up(x)), skipped.pop()], 1)
        return self.head(x)


class SqueezeExcite(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(
            *(nn.Conv1d(4, 12, 7, padding=3, padding_mode="reflect"), nn.GroupNorm(3, 12)),
            *(nn.Hardswish(), nn.Conv1d(12, 12, 5, groups=12), nn.InstanceNorm1d(12, affine=True)),
            nn.SiLU(),
        )
        self.gate = nn.Sequential(nn.Linear(12, 4), nn.ReLU(), nn.Linear(4, 12), nn.Sigmoid())
        self.head = nn.Linear(12, 2)

    def forward(self, x):
        x = self.body(x)
        return self.head((x * self.gate(x.mean(-1))[..., None]).amax(-1))


class BothStrands(nn.Module):
    """The mean over both strands, in two calls or, if `stacked`, in one batch of twice the size."""

    def __init__(self, stacked=False):
        super().__init__()
        self.stacked = stacked
        self.body = nn.Sequential(nn.Conv1d(4, 8, 9), nn.ReLU(), nn.Conv1d(8, 2, 5))

    def forward(self, x):
        strands = x, x.flip(1, 2)
        if self.stacked:
            forward, reverse = self.body(torch.cat(strands)).chunk(2)
        else:
            forward, reverse = map(self.body, strands)
        return (forward + reverse.flip(1, 2)) / 2


RECIPES = {
    "attention": Recipe(attention, "legacy-13-N dynamo-23-NL", has_rules=True),
    "masked": Recipe(PooledAndMasked, "legacy-17-1 dynamo-18-N", has_rules=True),
    "gated": Recipe(gated, "dynamo-18-1 dynamo-23-N", has_rules=True),
    "activations": Recipe(activations, "legacy-11-N dynamo-21-2", has_rules=True),
    "basset": Recipe(basset, "legacy-11-1 dynamo-18-N", has_rules=True),
    "deepsea": Recipe(deepsea, "legacy-13-2 dynamo-20-1", has_rules=True),
    "danq": Recipe(danq, "legacy-17-N dynamo-18-2"),
    "gru": Recipe(LastState, "legacy-14-NL dynamo-20-1"),
    "encoder": Recipe(encoder, "legacy-14-2 dynamo-18-N"),
    "rotary": Recipe(Rotary, "legacy-14-NL dynamo-23-1"),
    "unet": Recipe(UNet, "legacy-11-2 dynamo-19-N", has_rules=True),
    "squeeze-excite": Recipe(SqueezeExcite, "legacy-11-1 dynamo-21-N"),
    "both-strands": Recipe(BothStrands, "legacy-11-N dynamo-18-1", has_rules=True),
}
