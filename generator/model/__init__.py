"""What every reader produces and every view consumes. Times are Unix milliseconds; 0 means not recorded."""

from .history import *  # noqa: F403
from .messages import *  # noqa: F403
from .session import *  # noqa: F403
from .sharing import *  # noqa: F403
