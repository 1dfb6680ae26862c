"""Where data are kept that have no folder of their own: downloads, and tables from Python."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """``CROSSDESIGN_CACHE``, or else the user's cache folder."""
    return Path(os.environ.get("CROSSDESIGN_CACHE") or platformdirs.user_cache_path("crossdesign")).expanduser()
