import os
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import phonara
from phonara import PhonaraError, simulate
from phonara.cohort import datasets
from phonara.cohort.datasets import DATASETS, values_checksum


@pytest.mark.parametrize("dataset", DATASETS, ids=lambda each: each.name)
def test_each_set_loads_by_name_and_from_a_renamed_copy(data, save, dataset):
    copy = save((data / dataset.path).read_bytes(), "renamed")
    for cohort in (phonara.load(dataset.name), phonara.read(copy)):
        assert (cohort.rows, cohort.people) == (dataset.rows, dataset.people)
        assert {cohort.roles[name] for name in dataset.outcomes} == {"outcome"}
    assert values_checksum(copy) == pytest.approx(dataset.checksum, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "patients", "measures"),
    [("oxford", 24, 22), ("sakar-2013", 20, 26), ("sakar-2018", 188, 752), ("naranjo", 40, 44),
     ("handpd-spiral", 36, 9), ("newhandpd-meander", 26, 9)],
)  # fmt: skip
def test_status_1_is_parkinsons_and_only_measures_are_measures(data, name, patients, measures):
    cohort = phonara.load(name)
    assert cohort.person[cohort.table["status"] == 1].nunique() == patients
    assert len(cohort.measures) == measures


@pytest.mark.parametrize(
    ("name", "measures"),
    [("hlavnicka-2017", 24), ("lsvt", 310), ("park-speech", 39), ("park-tapping", 53)],
)
def test_other_public_tables_keep_every_measure_and_no_rating_or_dose(data, name, measures):
    assert len(phonara.read(data / name / "table.csv").measures) == measures


def test_the_documented_traps_are_handled(data):
    telemonitoring, handpd = phonara.load("telemonitoring"), phonara.load("handpd-spiral")
    assert telemonitoring.person[telemonitoring.sex == "male"].nunique() == 28
    assert handpd.person.groupby(handpd.table["_ID_EXAM"]).nunique().max() == 1
    assert phonara.load("oxford", person="name").people == 32
    train, test = phonara.load("sakar-2013"), phonara.read(data / "sakar-2013/test_data.txt")
    assert train.table["jitter_local"][0] == pytest.approx(0.01488)
    assert test.people == 28
    assert not set(train.person) & set(test.person)


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    """A loopback server with a simulated table in Oxford's place."""
    file = tmp_path / "site/oxford/parkinsons.data"
    file.parent.mkdir(parents=True)
    simulate(people=8).table.to_csv(file, index=False)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        oxford = replace(datasets.find_dataset("oxford"), checksum=values_checksum(file))
        monkeypatch.setattr(datasets, "DATASETS", (oxford, datasets.find_dataset("sakar-2013")))
        monkeypatch.setenv("PHONARA_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("PHONARA_DATA", raising=False)
        yield file
        server.shutdown()


def test_a_download_is_checked_by_its_values_and_cached(publisher):
    publisher.write_text(publisher.read_text().replace(",", "\t"))
    assert phonara.load("oxford").rows == 80
    publisher.unlink()
    assert phonara.load("oxford").rows == 80


@pytest.mark.parametrize("fault", ["altered", "cut off", "a web page", "gone"])
def test_a_bad_download_is_not_kept_and_says_where_to_put_the_file(publisher, tmp_path, fault):
    text = publisher.read_text()
    sent = {
        "altered": text.replace(",49.0,", ",50.0,", 1),
        "cut off": text[:3000],
        "a web page": "<html>",
    }
    publisher.unlink() if fault == "gone" else publisher.write_text(sent[fault])
    with pytest.raises(PhonaraError, match=r"put it at .*cache.oxford.parkinsons\.data"):
        phonara.load("oxford")
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_publishers_zip_is_unpacked(publisher, monkeypatch):
    address = f"{os.environ['PHONARA_MIRROR']}/oxford/parkinsons.zip"
    monkeypatch.setattr(datasets, "DATASETS", (replace(datasets.DATASETS[0], address=address),))
    monkeypatch.delenv("PHONARA_MIRROR")
    with zipfile.ZipFile(publisher.with_suffix(".zip"), "w") as archive:
        archive.writestr("parkinsons.names", "About the set")
    with pytest.raises(PhonaraError, match=r"not the oxford table.*unpack it and put it at"):
        phonara.load("oxford")
    with zipfile.ZipFile(publisher.with_suffix(".zip"), "a") as archive:
        archive.write(publisher, publisher.name)
    assert phonara.load("oxford").rows == 80


def test_a_set_in_a_rar_archive_is_fetched_by_hand(publisher, monkeypatch):
    monkeypatch.delenv("PHONARA_MIRROR")
    with pytest.raises(PhonaraError, match="rar archive"):
        phonara.load("sakar-2013")


def test_the_simulation_plants_the_effect_that_it_states():
    table = simulate(people=3000, recordings=2, effect=0.75, fingerprint=1.0).table
    people = table.groupby("person").mean(numeric_only=True)
    voice = np.column_stack([np.ones(3000), np.log(people.iloc[:, 3:])])
    unexplained = np.linalg.lstsq(voice, people["motor_UPDRS"])[1][0] / 3000
    assert 1 - unexplained / people["motor_UPDRS"].var() == pytest.approx(0.75, abs=0.03)
