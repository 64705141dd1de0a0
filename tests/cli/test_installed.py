"""The wheel holds all that the product needs."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
from hatchling.build import build_wheel


def test_the_demo_runs_from_the_wheel_alone_and_overwrites_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    wheel = tmp_path / build_wheel(str(tmp_path))
    subprocess.run([sys.executable, "-m", "zipfile", "-e", wheel, tmp_path / "site"], check=True)
    (tmp_path / "phonara-demo").mkdir()
    (tmp_path / "phonara-demo/report.html").write_text("mine")
    script = "import phonara.cli.main as m; print(m.__file__); m.main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "demo", "--jobs", "1"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.startswith(str(tmp_path / "site"))
    assert "simulated" in done.stdout
    assert (tmp_path / "phonara-demo/report.html").read_text() == "mine"
    assert "Simulated data" in (tmp_path / "phonara-demo-2/report.html").read_text(encoding="utf-8")
    assert pd.read_csv(tmp_path / "phonara-demo-2/predictions.csv")["high"].notna().sum() >= 4
