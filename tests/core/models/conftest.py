from hosts.conftest import programs, source, start  # noqa: F401
from panel.conftest import _ctrl_c_works, _seldom_collected, model  # noqa: F401
