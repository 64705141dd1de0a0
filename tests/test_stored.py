"""The files in tests/*/stored stand for those that users keep, so none is ever remade or removed.

To add some, append their lines to stored.sha256, as `sha256sum` prints them in this folder.
"""

import hashlib
import shutil
import subprocess
from pathlib import Path

import pytest

TESTS = Path(__file__).parent
# Two models were remade before this test existed. Their first versions are stored as v2-first-*.
ONCE_REMADE = {
    ("models/stored/simulated-rows.csv", "4905bf3a9349"),  # now v1-simulated-rows.csv
    ("models/stored/v2-anfis-regression.phonara", "e9657add0716"),
    ("models/stored/v2-em-pca-anfis-classification.csv", "5bb674fffe63"),
    ("models/stored/v2-em-pca-anfis-classification.phonara", "12096492ac47"),
}


def git(folder, *arguments):
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
    return done.stdout.splitlines() if done.returncode == 0 else None


def lost_versions(folder):
    """Stored files that any commit had, and that are now different or gone."""
    listing = "--raw", "--no-abbrev", "--no-renames", "--relative", "--format=", "--full-history"
    changes = git(folder, "log", "-m", "--root", *listing, "--", "*/stored/*")
    versions = {(line.partition("\t")[2], line.split()[3]) for line in changes if line}
    return sorted(
        {
            (path, blob[:12])
            for path, blob in versions
            if blob.strip("0") and blob_id(folder / path, len(blob)) != blob
        }
    )


def blob_id(path, digits):
    if not path.is_file():
        return None
    content = path.read_bytes()
    algorithm = "sha1" if digits == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0" % len(content) + content).hexdigest()


def test_every_stored_file_is_listed_with_its_checksum():
    listed = dict(line.split()[::-1] for line in (TESTS / "stored.sha256").read_text().splitlines())
    found = {
        path.relative_to(TESTS).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in TESTS.glob("*/stored/**/*.*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert found == listed


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_no_commit_has_a_stored_file_that_is_now_different_or_gone():
    if not git(TESTS, "ls-files", "stored.sha256"):
        pytest.skip("these tests are not in their repository")
    assert [each for each in lost_versions(TESTS) if each not in ONCE_REMADE] == []


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
@pytest.mark.parametrize("is_committed", [False, True])
def test_the_history_shows_a_change_and_a_removal_but_allows_an_addition(tmp_path, is_committed):
    def commit():
        git(tmp_path, "add", "--all")
        identity = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
        git(tmp_path, *identity, "-c", "commit.gpgsign=false", "commit", "--message=files")

    (stored := tmp_path / "models/stored").mkdir(parents=True)
    git(tmp_path, "init")
    for name in ("changed", "kept", "removed"):
        (stored / name).write_text(name)
    commit()
    (stored / "added").write_text("new")
    (stored / "changed").write_text("remade")
    (stored / "removed").unlink()
    if is_committed:
        commit()
    assert [Path(path).name for path, _ in lost_versions(tmp_path)] == ["changed", "removed"]
