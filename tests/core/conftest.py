import logging

import pytest

from tests.core.world import PROVIDERS, World


@pytest.fixture
def bare_world(caplog):
    """No model is configured. A test also fails if a provider's rule was broken, or Python logged a fault."""
    world = World()
    yield world
    world.close()
    assert world.model.refusals == []
    assert [record.getMessage() for record in caplog.get_records("call") if record.levelno >= logging.ERROR] == []


@pytest.fixture
def world(bare_world):
    bare_world.add_model()
    return bare_world


@pytest.fixture
def model(world):
    return world.model


@pytest.fixture
def script(world):
    return world.open()


@pytest.fixture(params=PROVIDERS)
def provider(request, world):
    world.add_model(request.param)
    return request.param
