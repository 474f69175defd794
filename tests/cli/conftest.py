"""The command line, run in this process, in an empty folder."""

import sys
from typing import NamedTuple

import pytest

from hitgrid.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HITGRID_API_KEY", raising=False)

    def running(*words):
        monkeypatch.setattr(sys, "argv", ["hitgrid", *words])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        code = ended.value.code
        # As the interpreter does with a message.
        return (
            Outcome(1, out, f"{err}{code}\n") if isinstance(code, str) else Outcome(code, out, err)
        )

    return running
