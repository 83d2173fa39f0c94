from datetime import date

import pytest
from stored import name_of

from repos import Repo
from review_loop.demo.build import build
from review_loop.demo.scenarios import all_scenarios
from toolchains import bare_python, node  # noqa: F401


@pytest.fixture(params=all_scenarios(), ids=name_of)
def scenario(request):
    return request.param


@pytest.fixture
def built(tmp_path_factory):
    """Builds a scenario in a new folder."""

    def make(scenario, with_lessons=True, today=None):
        folder = tmp_path_factory.mktemp("built")
        build(scenario, folder, with_lessons=with_lessons, today=today or date.today())
        return Repo(folder)

    return make
