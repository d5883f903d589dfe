"""Regions of a genome as samples. The library reads them, so the windows are the commands'."""

from __future__ import annotations

import ctypes
import dataclasses
import inspect
import numbers
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import _abi
from ._inputs import spell
from ._jobs import Scratch, columns_of, describe_job, require_genome, write_rows
from ._library import Handle, Inbox, attempt, c_choice, c_string, call, is_path, sized, text, warn
from ._results import Columns
from ._samples import Ports, Samples

# The headings of a DataFrame, in lower case, and their columns in a narrowPeak file.
_BED_COLUMNS = {
    **dict.fromkeys(["chrom", "#chrom", "chr", "chromosome"], 0),
    **dict.fromkeys(["start", "chromstart"], 1),
    **dict.fromkeys(["end", "chromend"], 2),
    "strand": 5,
    "summit": 9,
}


@dataclasses.dataclass
class Regions:
    """The methods' keywords on where samples come from. Without regions, only `edge` counts."""

    regions: Any = None
    genome: Any = None
    tile: bool = False
    stranded: bool = False
    edge: str = "skip"
    centre: str = "auto"
    input_data: Any = None

    @classmethod
    def given(
        cls, method: Callable[..., Any], regions: Any, genome: Any, keywords: dict[str, Any]
    ) -> Regions:
        known = [field.name for field in dataclasses.fields(cls)]
        for name in keywords:
            if name not in known:
                options = dict.fromkeys([*inspect.signature(method).parameters, *known])
                raise TypeError(
                    f"{method.__name__}() got an unexpected keyword argument {name!r}; it takes "
                    + ", ".join(option for option in options if option not in ("self", "reading"))
                )
        misplaced = [name for name in keywords if name != "edge"] if genome is None else ["genome"]
        if regions is None and misplaced:
            raise ValueError(f"{misplaced[0]} needs regions=, which must be given by that name")
        if regions is not None:
            require_genome(genome)
        c_choice("edge", keywords.get("edge", cls.edge), _abi.EDGES)
        return cls(regions, genome, **keywords)


def _bed_rows(columns: dict[Any, Any]) -> Iterator[Sequence[Any]]:
    """Columns count by their places, as in a saved file, unless their headings say otherwise."""
    places = [_BED_COLUMNS.get(str(name).lower()) for name in columns]
    values = list(columns.values())
    named = {place: column for place, column in zip(places, values) if place is not None}
    is_in_order = all(place in (None, own) for own, place in enumerate(places))
    bed = dict(enumerate(values)) if is_in_order else named
    if not {0, 1, 2} <= set(bed):
        raise ValueError(f"regions needs the columns chrom, start and end, but has {list(columns)}")
    if len({len(column) for column in values}) > 1:
        raise ValueError("the columns of regions differ in length")
    return zip(*(bed.get(place, "." * len(values[0])) for place in range(max(bed) + 1)))


def _is_row(row: Any) -> bool:
    """The library would take a first row without numbers for a header."""
    has_cells = isinstance(row, (list, tuple, np.ndarray)) and len(row) >= 3
    return has_cells and all(isinstance(x, numbers.Real) and x == x for x in row[1:3])


def region_sources(regions: Any, folder: Path) -> list[Any]:
    """Paths and loci, which the library takes one at a time."""
    columns = columns_of(regions)
    if columns is None and (is_path(regions) or _is_row(regions)):
        regions = [regions]
    items: list[Any] = list(regions if columns is None else _bed_rows(columns))
    if not items:
        raise ValueError("regions is empty")
    if all(map(is_path, items)):
        if len(items) > 1 and any(map(os.path.isfile, items)):
            raise ValueError("regions takes only one file; join the files, or give each in turn")
        return items
    for number, item in enumerate(items):
        if not _is_row(item):
            raise ValueError(
                f"region {number} is {item!r}; give each as (chrom, start, end), or each as a "
                "locus such as 'chr1:101-200'"
            )
    return [write_rows(folder / "regions", items)]


def _read_strand(windows: Handle, ports: Ports, has_tracks: bool, other: bool) -> Samples:
    count, info = call("clift_windows_count", windows), ports.info
    arrays: dict[int, Any] = {ports.sequence: np.empty((count, info.sequence_length), np.uint8)}
    for pair in ports.pairs if has_tracks else []:
        arrays[pair.profile] = np.zeros((count, info.control_length, pair.channels), np.float32)
        if pair.counts >= 0:
            arrays[pair.counts] = np.zeros((count, pair.channels), np.float32)
    addresses = (ctypes.c_void_p * info.input_count)()
    for place, array in arrays.items():
        addresses[place] = array.ctypes.data
    attempt("clift_windows_read", windows, other, addresses)
    bases = arrays.pop(ports.sequence)
    return Samples(bases, controls={ports.inputs[p].name: array for p, array in arrays.items()})


def _places(windows: Handle, row: int | None) -> Iterator[tuple[str, int, str, int]]:
    info = _abi.clift_window_info()
    for index in range(call("clift_windows_count", windows)):
        call("clift_windows_describe", windows, index, info)
        yield (
            text(info.contig),
            info.start,
            "+-"[info.is_reversed],
            info.row if row is None else row,
        )


def _joined(parts: list[Samples]) -> Samples:
    controls = {
        name: np.concatenate([p.controls[name] for p in parts]) for name in parts[0].controls
    }
    return Samples(np.concatenate([part.dna for part in parts]), controls=controls)


def read_regions(
    model: Handle,
    ports: Ports,
    where: Regions,
    tracks: Any,
    *,
    tile: int = 0,
    for_deepshap: bool = False,
    both_strands: bool = False,
) -> Samples:
    """`tile` and `for_deepshap` are as in clift_windows_options."""
    inbox = Inbox(_abi.WARNING)
    job = describe_job(model, inbox, where.genome, where.edge, tracks, where.input_data)
    has_tracks = bool(job.control_count or job.input_data)
    job.tile, job.no_control = bool(where.tile), not has_tracks
    options = sized(
        _abi.clift_windows_options,
        centre=c_choice("centre", where.centre, _abi.CENTRES),
        stranded=bool(where.stranded),
        tile=tile,
        for_deepshap=for_deepshap,
    )
    strands: list[list[Samples]] = [[], []] if both_strands and has_tracks else [[]]
    places: list[tuple[str, int, str, int]] = []
    with Scratch(inbox) as folder:
        sources = region_sources(where.regions, folder)
        for number, source in enumerate(sources):
            job.regions = c_string("regions", source)
            windows = Handle("clift_windows_open", "clift_windows_close", job, options)
            for other, parts in enumerate(strands):
                parts.append(_read_strand(windows, ports, has_tracks, bool(other)))
            places += _places(windows, number if len(sources) > 1 else None)
            windows.close()

    samples, *opposite = map(_joined, strands)
    samples.opposite = opposite[0] if opposite else None
    samples.windows = {
        name: np.array(column, object if isinstance(column[0], str) else np.int64)
        for name, column in zip(["chrom", "start", "strand", "row"], zip(*places))
    }
    if where.stranded and "-" not in samples.windows["strand"]:
        warn("no region has the strand -, so stranded changes nothing")
    return samples


def list_windows(samples: Samples, first: int, width: int) -> Columns | None:
    """Where the `width` bases from `first` of each sample lie in the genome."""
    if samples.windows is None:
        return None
    inputs, length = samples.windows, samples.dna.shape[1]
    start = inputs["start"] + np.where(inputs["strand"] == "-", length - first - width, first)
    return {
        "chrom": inputs["chrom"],
        "start": start,
        "end": start + width,
        "strand": inputs["strand"],
        "row": inputs["row"],
        "sequence": np.array(spell(samples.dna[:, first : first + width]), object),
    }
