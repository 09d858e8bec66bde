"""A folder of records to report on."""

import pytest
from recorded import Recorded


@pytest.fixture
def recorded(project):
    return Recorded(project)
