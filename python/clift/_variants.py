"""Model.variants: the command's own job, with its table read back."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _abi
from ._jobs import Job, columns_of, comma_list, require_genome, write_rows
from ._library import c_choice, c_integer, c_string, is_path
from ._results import Table

if TYPE_CHECKING:
    from ._model import Heads, Model, ShapRule

_HEADINGS = ["chr", "pos", "allele1", "allele2", "variant_id"]


def _variants_file(given: Any, path: Path) -> Any:
    if (columns := columns_of(given)) is not None:
        if len({len(column) for column in columns.values()}) > 1:
            raise ValueError("the columns of variants differ in length")
        header = list(columns) if any(isinstance(name, str) for name in columns) else []
        return write_rows(path, zip(*columns.values()), header)
    is_name = isinstance(given, str) and ":" in given and not os.path.exists(given)
    if is_path(given) and not is_name:
        return given
    is_tuple = isinstance(given, tuple) and len(given) > 1 and isinstance(given[1], Integral)
    rows = [given] if is_name or is_tuple else list(given)
    if all(isinstance(row, str) for row in rows):
        return write_rows(path, ([row] for row in rows), ["variant"])
    if not all(isinstance(row, (list, tuple)) and len(row) in (4, 5) for row in rows):
        raise ValueError(
            "variants must be a path, a DataFrame, or a list of names such as 'chr1:100:A:G' or "
            "of tuples (chr, pos, allele1, allele2), which may end with an identifier"
        )
    return write_rows(path, ([*row, ""][:5] for row in rows), _HEADINGS)


def variants(
    self: Model,
    variants: Any,
    *,
    genome: Any,
    output: Any = None,
    overwrite: bool = False,
    schema: str = "auto",
    columns: str | None = None,
    keep: str | Iterable[str] | None = None,
    edge: str = "skip",
    allow_mismatch: bool = False,
    forward_only: bool = False,
    rc_average: bool = False,
    null: int = 0,
    null_total: int = 0,
    null_seed: int = _abi.NULL_SEED,
    peaks: Any = None,
    max_peaks: int = 0,
    centre: str = "auto",
    profiles: bool = False,
    shap: bool = False,
    explain_top: int = 0,
    motifs: Any = None,
    heads: Heads = None,
    task: int = 0,
    per_strand: bool = False,
    logits: bool = False,
    shuffles: int = _abi.SHUFFLES,
    seed: int = _abi.SEED,
    shap_rule: ShapRule = None,
    dtype: str = "float16",
    controls: Any = None,
    input_data: Any = None,
    inputs: Mapping[str, Any] | None = None,
) -> Table:
    """Runs `clift variants`, and gives the columns of its table, which pandas.DataFrame takes.

    `variants` is a path, a DataFrame, or a list of names such as "chr1:100:A:G" or of tuples
    (chr, pos, allele1, allele2). The options are the command's flags. `controls` are bigWig files
    or 0, and `inputs` have a row for each variant. The job's other files are kept only in an
    `output` folder, which `clift.read` opens. The table has no row for a variant that was skipped;
    its attribute `skipped` lists those.
    """
    require_genome(genome)
    if output is None and (profiles or shap or explain_top):
        raise ValueError("profiles, shap and explain_top write files; give output=FOLDER for them")
    if null and null_total:
        raise ValueError("give only one of null and null_total")
    if max_peaks and peaks is None:
        raise ValueError("max_peaks needs peaks")

    head_options = self._head_options(heads, task, per_strand, logits)
    del head_options["logits"]
    options = _abi.clift_variants_options(
        schema=c_choice("schema", schema, _abi.SCHEMAS),
        allow_mismatch=bool(allow_mismatch),
        forward_only=bool(forward_only),
        null_each=c_integer("null", null),
        null_total=c_integer("null_total", null_total),
        seed=c_integer("null_seed", null_seed, 0, 2**32 - 1),
        peaks=c_string("peaks", peaks),
        max_peaks=c_integer("max_peaks", max_peaks),
        profiles=bool(profiles),
        explain=bool(shap),
        shap=_abi.clift_shap_options(
            shuffles=c_integer("shuffles", shuffles, 1),
            seed=c_integer("seed", seed, 0, 2**32 - 1),
            **head_options,
        ),
        float32=c_choice("dtype", dtype, {"float16": False, "float32": True}),
    )
    job = Job(self, genome, edge, controls, input_data, output, overwrite)
    with job as folder:
        options.variants = c_string("variants", _variants_file(variants, folder / "variants"))
        job.run(
            inputs,
            centre,
            variants=ctypes.pointer(options),
            columns=c_string("columns", columns),
            shap_rule=c_choice("shap_rule", shap_rule or "auto", _abi.SHAP_RULES),
            logits=bool(logits),
            rc_average=bool(rc_average),
            keep=c_string("keep", comma_list(keep)),
            explain_top=c_integer("explain_top", explain_top),
            motifs=c_string("motifs", motifs),
        )
        return job.table("variant_scores.tsv")
