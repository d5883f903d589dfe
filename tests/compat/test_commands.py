"""Today's program takes the release's command lines and folders, and gives its results."""

import hashlib
import os
import shutil
import subprocess
from functools import partial

import command_lines
import pytest
from command_lines import (
    FIXTURES,
    JOBS,
    LEGACY_JOBS,
    NOBIAS_FILE,
    PRINTING,
    WRITING,
    spellings,
)
from outputs import differences, read

run = partial(command_lines.run, os.environ["CLIFT"])
RESUMABLE = JOBS | LEGACY_JOBS


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    command_lines.unpack_release(folder)
    return folder


@pytest.fixture
def folder(tmp_path, release):
    command_lines.lay_out_inputs(tmp_path)
    (tmp_path / "finished").symlink_to(release / "finished")
    return tmp_path


def assert_finished(name, folder, release):
    expected = read(release / "finished" / name)
    assert expected
    assert differences(expected, read(folder / "out")) == {}
    assert not list(folder.glob("out/**/*.journal"))


@pytest.mark.parametrize("name", WRITING)
def test_a_command_line_gives_the_released_files(name, folder, release):
    for line in spellings(WRITING[name]):
        shutil.rmtree(folder / "out", ignore_errors=True)
        run(line, folder)
        assert_finished(name, folder, release)


@pytest.mark.parametrize("line", PRINTING, ids=lambda line: line.split()[0])
def test_a_command_line_prints_its_results(line, folder):
    for spelling in spellings(line):
        printed = run(spelling, folder)
        assert [word for word in PRINTING[line].split() if word not in printed] == []


@pytest.mark.parametrize("command", [*JOBS, "merge", "tracks", "report", "validate", "inspect"])
def test_a_command_has_help(command):
    for flag in "--help", "-?", "--usage":
        assert command in subprocess.check_output([os.environ["CLIFT"], command, flag], text=True)


@pytest.mark.parametrize(
    ("line", "status"),
    [
        (f"{JOBS['shap']} --no-such-flag", 2),
        (JOBS["shap"].replace(NOBIAS_FILE, "missing.h5"), 1),
        (f"validate -m {NOBIAS_FILE} --expected expected/chrombpnet-nobias-fold1.h5", 1),
    ],
    ids=["usage", "failure", "disagreement"],
)
def test_the_exit_status(line, status, folder):
    run(line, folder, status=status)


@pytest.mark.parametrize("name", [name for name in WRITING if WRITING[name].split()[0] in JOBS])
def test_a_finished_folder_is_left_as_it_is(name, folder, release):
    out = shutil.copytree(release / "finished" / name, folder / "out")
    before = {path: path.stat().st_mtime_ns for path in out.iterdir()}
    run(WRITING[name].replace("--overwrite", ""), folder)
    assert {path: path.stat().st_mtime_ns for path in before} == before


@pytest.mark.parametrize("name", ["shap", "predict", "ism"])
def test_tracks_are_made_in_a_finished_folder(name, folder, release):
    no_tracks = shutil.ignore_patterns("*.bw", "*.stats.txt")
    shutil.copytree(release / "finished" / name, folder / "out", ignore=no_tracks)
    run("tracks out", folder)
    assert_finished(name, folder, release)


def test_a_report_is_made_in_a_finished_folder(folder, release):
    shutil.copytree(release / "finished/shap", folder / "out")
    run("report out", folder)
    assert_finished("report-shap", folder, release)


@pytest.mark.parametrize("name", JOBS)
def test_shards_are_merged_without_their_inputs(name, tmp_path, release):
    shutil.copytree(release / "sharded" / name, tmp_path / "out")
    run("merge out", tmp_path)
    assert_finished(name, tmp_path, release)


@pytest.mark.parametrize("name", JOBS)
def test_a_new_shard_joins_a_released_one(name, folder, release):
    first_only = shutil.ignore_patterns("part-1.journal")
    shutil.copytree(release / "sharded" / name, folder / "out", ignore=first_only)
    array = {"ID": "1", "MIN": "0", "MAX": "1", "COUNT": "2", "STEP": "1"}
    slurm = os.environ | {f"SLURM_ARRAY_TASK_{key}": value for key, value in array.items()}
    run(f"{JOBS[name]} --shard {'slurm' if name == 'shap' else '1/2'}", folder, env=slurm)
    run("merge out", folder)
    assert_finished(name, folder, release)


@pytest.mark.parametrize("name", RESUMABLE)
def test_an_interrupted_run_is_finished(name, folder, release):
    shutil.copytree(release / "interrupted" / name, folder / "out")
    run(RESUMABLE[name], folder)
    assert_finished(name, folder, release)


def replace_input(folder, name, content):
    """In a copy of the linked folder that holds it."""
    link = folder / name.split("/")[0]
    source = link.readlink()
    link.unlink()
    shutil.copytree(source, link, copy_function=shutil.copyfile)
    (folder / name).write_bytes(content)


def test_saved_images_are_not_read_again(folder, release):
    shutil.copytree(release / "interrupted/eval", folder / "out")
    first = "simclr/images/0_discs/a_540x540.jpg"
    replace_input(folder, first, bytes((FIXTURES / first).stat().st_size))
    run(JOBS["eval"].replace("--train simclr/images", "--train splits/train"), folder)
    assert_finished("eval", folder, release)


@pytest.mark.parametrize("name", [name for name in RESUMABLE if name != "eval"])
def test_saved_rows_are_not_computed_again(name, folder, release):
    """The job resumes with other weights, so its results must be a mixture of two models'."""
    old, new = ((FIXTURES / NOBIAS_FILE.replace(".", end)).read_bytes() for end in (".", "-fold1."))
    replace_input(folder, NOBIAS_FILE, new)

    def results():
        run(RESUMABLE[name], folder)
        return {key: value for key, value in read(folder / "out").items() if ".json" not in key}

    afresh = results()
    shutil.rmtree(folder / "out")
    shutil.copytree(release / "interrupted" / name, folder / "out")
    [record] = folder.glob("out/**/job.json")
    digests = (hashlib.sha256(model).hexdigest() for model in (old, new))
    record.write_text(record.read_text().replace(*digests))
    mixture = results()

    assert mixture.keys() == afresh.keys()
    assert differences(mixture, afresh), "the saved rows were computed again"
    assert differences(mixture, read(release / "finished" / name)), "no row was left to compute"
