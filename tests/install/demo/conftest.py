from datetime import date

import pytest
from stored import name_of

from repos import Repo
from review_loop.install.demo.build import build_repository
from review_loop.install.demo.scenarios import all_scenarios
from toolchains import bare_python, node  # noqa: F401


@pytest.fixture(params=all_scenarios(), ids=name_of)
def scenario(request):
    return request.param


@pytest.fixture
def built(tmp_path_factory):
    """Builds a scenario in a new folder."""

    def make(scenario, with_lessons=True, today=None):
        folder = tmp_path_factory.mktemp("built")
        build_repository(scenario, folder, with_lessons=with_lessons, today=today or date.today())
        return Repo(folder)

    return make
