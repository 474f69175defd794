"""The panel's texts."""

import threading
from types import SimpleNamespace

import pytest

from hitgrid.viewer.readout import Readout


def test_ctrl_c_while_a_notice_is_being_armed_leaves_no_timer(monkeypatch):
    timers = []

    def start(timer):
        timers.append(timer)
        threading.Thread.start(timer)
        raise KeyboardInterrupt

    monkeypatch.setattr(threading.Timer, "start", start)
    readout = Readout(SimpleNamespace(add_html=lambda _: SimpleNamespace()), "notice")
    with pytest.raises(KeyboardInterrupt), readout.if_slow("Waiting"):
        pass
    assert [timer.is_alive() for timer in timers] == [False]
