import pytest

from tests.engine.exchange.sessions import NAMES, session_on


@pytest.fixture
def session(tmp_path):
    with session_on(tmp_path / "pics", NAMES) as opened:
        yield opened
