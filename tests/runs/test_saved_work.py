"""The journal's format, and how saved work is recognised as a job's own."""

import json
import re
import shutil
import struct
from pathlib import Path

import pytest
from command_lines import JOBS, NOBIAS_FILE, unpack_release
from tracing import refusal, succeed

WORK = Path("out/clift-unfinished")
PREDICT = f"predict -m {NOBIAS_FILE} -o out"


def crc32c(data, crc=0):
    crc ^= 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF


def read_journal(path):
    """Follows docs/formats.md. Yields each entry's first sample, count, share and sections."""
    data = path.read_bytes()
    assert data[:12] == b"CLIFTJNL\x02\0\0\0"
    at = 12
    while at < len(data):
        first, count, size, seconds, share, crc = struct.unpack_from("<3Qf2I", data, at)
        rest, sections = data[at + 36 : at + 36 + size], {}
        assert crc == crc32c(data[at : at + 32] + rest)
        assert seconds > 0
        while rest:
            tag, length = struct.unpack_from("<qQ", rest)
            sections[tag], rest = rest[16 : 16 + length], rest[16 + length :]
        yield first, count, share, sections
        at += 36 + size


def record(path="out/run.json"):
    return json.loads(Path(path).read_text())


def snapshot():
    return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


def test_a_journal_is_as_documented():
    succeed(f"{JOBS['shap']} --shard 0/1")
    work = record(WORK / "job.json")["work"]
    entries = list(read_journal(WORK / "part-0.journal"))
    lists = b"".join((WORK / name).read_bytes() for name in work["lists"])
    succeed("merge out")

    checksum, done, errors = int(work["crc32c_with_gaps"], 16), 0, []
    for first, count, share, sections in entries:
        assert first == done
        assert sections.keys() - {-2} == {-1, *range(len(work["files"]))}
        errors.append(struct.unpack("<d3q", sections[-1])[0])
        checksum, done = checksum ^ share, done + count
    assert done == 3
    assert entries[0][3][-2].decode() == record()["device"]["name"]
    assert max(errors) == pytest.approx(record()["worst_sum_error"], rel=1e-12, abs=0)
    assert f"{crc32c(lists, checksum):08x}" == record()["inputs_crc32c"]


def test_a_variants_notes_are_as_documented():
    succeed(
        f"variants -m {NOBIAS_FILE} -g genome/genome.fa -v inputs/variants.tsv -o out --shard 0/1"
    )
    notes = next(read_journal(WORK / "part-0.journal"))[3][-1]
    succeed("merge out")
    header, first = Path("out/variant_scores.tsv").read_text().splitlines()[:2]
    row = dict(zip(header.split("\t"), first.split("\t"), strict=True))

    names = "allele1_pred_counts", "allele2_pred_counts", "jsd", "original_jsd"
    saved = struct.unpack_from("<4d", notes)
    assert saved[:3] == pytest.approx([float(row[name]) for name in names[:3]], rel=1e-5)
    assert first.startswith(notes[32:].split(b"\0")[0].decode().lstrip("\t"))


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("part-0.journal", b"JNL\x02", b"JNL\x03", "journal version 3"),
        ("job.json", b'"format_version": 1', b'"format_version": 2', "later version"),
        ("job.json", b'"command"', b'"comm', "damaged"),
    ],
)
def test_work_that_cannot_be_understood_is_never_replaced(name, old, new, cause):
    succeed(f"{JOBS['predict']} --shard 0/2")
    (WORK / name).write_bytes((WORK / name).read_bytes().replace(old, new))
    before = snapshot()
    for flags in "", "--shard 0/2", "--rc-average":
        assert cause in refusal(f"{JOBS['predict']} --overwrite {flags}")
    assert cause in refusal("merge out")
    assert snapshot() == before


@pytest.fixture
def many(folder):
    """3,000 windows that do not overlap, on a genome of their own, and a line that scores them."""
    bases = "".join(Path("genome/genome.fa").read_text().split(">")[1].split("\n")[1:]).upper()
    Path("long.fa").write_text(">chr1\n" + (bases * 400)[:900_000] + "\n")
    Path("long.fa.fai").write_text("chr1\t900000\t6\t900000\t900001\n")
    centres = range(150, 900_000, 300)
    Path("many.bed").write_text("".join(f"chr1\t{at}\t{at + 1}\n" for at in centres))
    return f"{PREDICT} -g long.fa -r many.bed"


def edit_window(sample):
    genome = bytearray(Path("long.fa").read_bytes())
    at = 6 + 300 * sample + 150
    genome[at] = ord("C" if genome[at] == ord("A") else "A")
    Path("long.fa").write_bytes(genome)


def test_a_shard_reads_its_own_windows_and_a_spot_check(many):
    succeed(f"{many} --shard 7/100", "-e", "trace=pread64")
    reads = re.findall(r"long\.fa>, .*, (\d+)\) = ", Path("trace").read_text())
    windows = {int(offset) // 300 for offset in reads if int(offset) < 900_000}
    assert windows - set(range(0, 3000, 3)) == set(range(210, 240)) - set(range(0, 3000, 3))


def test_one_base_outside_the_spot_check_is_another_input(many):
    succeed(f"{many} --shard 0/2")
    edit_window(1000)
    assert "differ in: input" in refusal(f"{many} --shard 0/2")
    assert "differ in: input" in refusal(many)
    assert re.search(r"resuming: (9\d\d|1000) of 1500", succeed(f"{many} --overwrite").stderr)

    succeed(many.replace("-o out", "-o afresh"))
    assert record()["inputs_crc32c"] == record("afresh/run.json")["inputs_crc32c"]
    for name in "predictions.h5", "predictions.tsv":
        assert Path("out", name).read_bytes() == Path("afresh", name).read_bytes()
    assert "already" in succeed(many).stderr
    edit_window(2000)
    assert "differ in: input" in refusal(many)
    assert "differ in: input" in refusal(f"{many} --shard 0/2")


def test_shards_agree_on_every_base_of_a_fasta_file():
    records = [f">s{number}\n{'ACGTT' * 60}\n" for number in range(3000)]
    Path("many.fa").write_text("".join(records))
    succeed(f"{PREDICT} --fasta many.fa --shard 0/100")
    records[1000] = records[1000].replace("A", "C", 1)
    Path("many.fa").write_text("".join(records))
    assert "differ in: input" in refusal(f"{PREDICT} --fasta many.fa --shard 1/100")


def test_a_shard_on_another_genome_is_refused(many):
    succeed(f"{many} --shard 0/100")
    edit_window(2997)
    assert "differ in: input" in refusal(f"{many} --shard 1/100")


def test_released_work_resumes_with_todays_lists(folder):
    """A region's name stands for anything in a list that is now worded otherwise."""
    unpack_release(folder)
    shutil.copytree("interrupted/shap", "out")
    peaks = Path("inputs/peaks.bed").read_text()
    Path("renamed.bed").write_text(peaks.replace("peak_", "site_"))
    Path("fewer.bed").write_text(peaks[peaks.index("\n") + 1 :])

    assert "differ in" in refusal(JOBS["shap"].replace("inputs/peaks.bed", "fewer.bed"))
    line = JOBS["shap"].replace("inputs/peaks.bed", "renamed.bed")
    assert "resuming" in succeed(line).stderr
    assert Path("out/regions.bed").read_text().count("site_") == 3
    assert "already" in succeed(line).stderr


def test_merging_released_shards_warns_and_publishes_valid_text(folder):
    unpack_release(folder)
    shutil.copytree("sharded/shap", "out")
    regions = (WORK / "regions.bed").read_bytes()
    (WORK / "regions.bed").write_bytes(regions.replace(b"peak_", b"=g\xe8ne_"))
    assert "warning: clift 0.1.0 computed these results" in succeed("merge out").stderr
    assert Path("out/regions.bed").read_bytes() == regions.replace(b"peak_", b"'=g?ne_")


def test_released_variants_resume_when_more_of_their_table_is_read(folder):
    """Release 0.1.0 took neither identifiers from `rsids` nor effect alleles from A1."""
    unpack_release(folder)
    rows = [line.split("\t") for line in Path("inputs/variants.tsv").read_text().splitlines()]

    def write_study(header, identifier):
        lines = [header] + [" ".join([*row[:4], identifier(row), row[3], "0.1"]) for row in rows]
        Path("study").write_text("\n".join(lines) + "\n")

    line = JOBS["variants"].replace("inputs/variants.tsv", "study")
    write_study("chr pos ref alt id A1 beta", lambda row: row[4])
    shutil.copytree("sharded/variants", "out")
    assert "effect_logfc is NA for the" in succeed(line).stderr

    write_study("chr pos ref alt ignored A1 beta", lambda row: row[4])
    succeed(f"{line} --overwrite")
    without_ids = record()["inputs_crc32c"]
    write_study("chr pos ref alt rsids A1 beta", lambda row: row[4])
    succeed(f"{line} --overwrite")
    assert record()["inputs_crc32c"] == without_ids
    write_study("chr pos ref alt rsids A1 beta", lambda row: "rs1")
    assert "differ in: ids" in refusal(line)
