"""One server of each kind for the whole test session."""

import pytest

from tests.servers.opensearch import opensearch
from tests.servers.postgres import postgres


@pytest.fixture(scope="session")
def opensearch_server():
    with opensearch() as server:
        yield server


@pytest.fixture(scope="session")
def opensearch_url(opensearch_server):
    """Such as `http://127.0.0.1:9200`."""
    return opensearch_server.url


@pytest.fixture(scope="session")
def postgres_server():
    with postgres() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_url(postgres_server):
    """A SQLAlchemy URL, with the password."""
    return postgres_server.url
