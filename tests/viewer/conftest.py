import pytest

from hitgrid.viewer.window import open_window


@pytest.fixture
def window():
    with open_window(0) as window:
        yield window
