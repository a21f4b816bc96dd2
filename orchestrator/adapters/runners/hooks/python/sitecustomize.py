"""Every Python that a check starts reads this file, so even Python 2 must be able to."""

import os
import sys

if sys.version_info[:2] >= (3, 8):  # noqa: UP036
    __import__("compound_recording")

# The program gets the search path, and the sitecustomize, that it would have had without this one.
_here = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _here]
_this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as error:
    if getattr(error, "name", "sitecustomize") != "sitecustomize":
        raise
finally:
    sys.modules.setdefault("sitecustomize", _this)
