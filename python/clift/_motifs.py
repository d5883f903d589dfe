"""Model.marginalize and Model.footprint: the commands' own jobs, with their results read back."""

from __future__ import annotations

import ctypes
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _abi
from ._inputs import Floats, read_sequences, spell
from ._jobs import Job, comma_list, write_rows
from ._library import c_integer, c_string, is_path, sized
from ._read import import_h5py, read_table
from ._regions import Regions, region_sources
from ._results import Columns, Table

if TYPE_CHECKING:
    from ._model import Heads, Inputs, Model

DEFAULT_GAPS = (0, 100)
_IUPAC = re.compile("[ACGTURYSWKMBDHVN]+", re.IGNORECASE)


class Footprints(dict[str, dict[str, Floats]]):
    skipped: Columns
    """As in a Table."""


def _motifs_file(given: Any, folder: Path) -> bytes | None:
    if isinstance(given, str) and _IUPAC.fullmatch(given) and not os.path.exists(given):
        given = [given]
    if not is_path(given):
        rows = list(given.items() if hasattr(given, "items") else ((x, x) for x in given))
        if not rows or not all(isinstance(letters, str) for _, letters in rows):
            raise ValueError("motifs must be a file, or a dict or a list of strings of bases")
        given = write_rows(folder / "motifs", rows, ["name", "sequence"])
    return c_string("motifs", given)


def _give_backgrounds(job: Job, folder: Path, sequences: Any, where: Regions, length: int) -> None:
    if (sequences is None) == (where.regions is None):
        raise ValueError("give the backgrounds either as sequences, or as regions= with genome=")
    if sequences is None:
        source, *others = region_sources(where.regions, folder)
        if others:
            raise ValueError("give several backgrounds as tuples (chrom, start, end), not as loci")
        job.given.regions, job.given.tile = c_string("regions", source), bool(where.tile)
    else:
        bases = read_sequences("sequences", sequences, length, where.edge == "pad").bases
        records = enumerate(spell(bases.reshape(-1, length)))
        (folder / "sequences").write_text("".join(f">{n}\n{letters}\n" for n, letters in records))
        job.given.fasta = c_string("sequences", folder / "sequences")


def marginalize(
    self: Model,
    sequences: Inputs | None = None,
    *,
    motifs: Any,
    pair: str | Iterable[str] | None = None,
    gaps: tuple[int, int] | None = None,
    heads: Heads = None,
    task: int = 0,
    per_strand: bool = False,
    logits: bool = False,
    rc_average: bool = False,
    full: bool = False,
    output: Any = None,
    overwrite: bool = False,
    controls: Any = None,
    inputs: Mapping[str, Any] | None = None,
    regions: Any = None,
    genome: Any = None,
    **reading: Any,
) -> Table:
    """Runs `clift marginalize` on background sequences or regions, and gives the columns of
    marginals.tsv, or with `pair` those of spacing.tsv.

    `motifs` is a file, a dict of bases by name, or a list of bases. `pair` names two of them, and
    `gaps` is the smallest and the largest gap. The other options are as in `variants`.
    """
    where = Regions.given(self.marginalize, regions, genome, reading)
    if gaps is not None and (pair is None or not isinstance(gaps, tuple) or len(gaps) != 2):
        raise ValueError("gaps must be a tuple (smallest, largest), and needs pair=(A, B)")
    first_gap, last_gap = gaps or DEFAULT_GAPS
    head_options = self._head_options(heads, task, per_strand, logits)
    del head_options["logits"]
    options = sized(
        _abi.clift_marginalize_options,
        rc_average=bool(rc_average),
        full=bool(full),
        pair=c_string("pair", comma_list(pair)),
        first_gap=c_integer("the smallest gap", first_gap),
        last_gap=c_integer("the largest gap", last_gap, first_gap),
        **head_options,
    )
    job = Job(self, genome, where.edge, controls, where.input_data, output, overwrite)
    with job as folder:
        _give_backgrounds(job, folder, sequences, where, self.sequence_length)
        options.motifs = _motifs_file(motifs, folder)
        job.run(
            inputs,
            where.centre,
            marginalize=ctypes.pointer(options),
            stranded=bool(where.stranded),
            logits=bool(logits),
        )
        return job.table("marginals.tsv" if pair is None else "spacing.tsv")


def footprint(
    self: Model,
    sequences: Inputs | None = None,
    *,
    motifs: Any,
    output: Any = None,
    overwrite: bool = False,
    controls: Any = None,
    inputs: Mapping[str, Any] | None = None,
    regions: Any = None,
    genome: Any = None,
    **reading: Any,
) -> Footprints:
    """Runs `clift footprint`, and gives the mean "profile" and "counts" under each motif's name,
    and under "control" for no motif. It needs h5py. The arguments are as in `marginalize`.
    """
    where, h5py = Regions.given(self.footprint, regions, genome, reading), import_h5py()
    job = Job(self, genome, where.edge, controls, where.input_data, output, overwrite)
    with job as folder:
        _give_backgrounds(job, folder, sequences, where, self.sequence_length)
        options = _abi.clift_footprint_job_options(_motifs_file(motifs, folder))
        job.run(
            inputs, where.centre, footprint=ctypes.pointer(options), stranded=bool(where.stranded)
        )
        with h5py.File(job.results / "footprints.h5", "r") as file:
            footprints = Footprints(
                (group.attrs["name"], {key: group[key][()] for key in ("profile", "counts")})
                for group in file.values()
            )
        footprints.skipped = read_table(job.results / "skipped.tsv")
    return footprints
