"""The errors that users see as one sentence, without a traceback."""

import difflib
from collections.abc import Iterable


class CrossdesignError(Exception):
    """A problem whose message names its cause."""


class InputError(CrossdesignError):
    """A study, parameter or file that cannot be used as given."""


class NotApplicable(CrossdesignError):
    """The data or output lie outside the field of a method or criterion. This is not a failure."""


class MethodError(CrossdesignError):
    """A method failed for a reason that it can name, such as a collapsed component."""


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Say that ``name`` is not a ``what``, and offer the nearest of the ``known`` names."""
    names = sorted(known)
    nearest = difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.5)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return f"no {what} '{name}'.{hint} Available: {', '.join(names) or 'none'}."
