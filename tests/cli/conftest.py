import json
import sys
from types import SimpleNamespace

import pytest

from phonara.cli.main import main


@pytest.fixture
def phonara(monkeypatch, capsys, tmp_path):
    """Run the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        monkeypatch.setattr(sys, "argv", ["phonara", *line.split(), *map(str, more)])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(
            status=stopped.value.code, out=out, err=err, json=lambda: json.loads(out)
        )

    return run
