"""Cross-design validation of omics methods.

The verbs of the command line, for Python. Each is imported on first use, so that importing this package is cheap.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crossdesign.api.analysis import analyze
    from crossdesign.api.authoring import check_method, new_method
    from crossdesign.api.comparing import compare
    from crossdesign.api.consistency import consistency
    from crossdesign.api.listing import listed as list
    from crossdesign.api.meta import meta
    from crossdesign.api.own_data import inspect
    from crossdesign.api.records import archive, export, register, verify
    from crossdesign.api.replaying import replay
    from crossdesign.api.result import Result
    from crossdesign.api.single import apply, simulate
    from crossdesign.api.studies import cross, dry_run, run
    from crossdesign.errors import CrossdesignError, NotApplicable
    from crossdesign.marks import criterion, method, simulator

_ADDRESSES = {
    "method": "marks:method",
    "simulator": "marks:simulator",
    "criterion": "marks:criterion",
    "NotApplicable": "errors:NotApplicable",
    "new_method": "api.authoring:new_method",
    "check_method": "api.authoring:check_method",
    "compare": "api.comparing:compare",
    "replay": "api.replaying:replay",
    "CrossdesignError": "errors:CrossdesignError",
    "Result": "api.result:Result",
    "analyze": "api.analysis:analyze",
    "archive": "api.records:archive",
    "export": "api.records:export",
    "register": "api.records:register",
    "verify": "api.records:verify",
    "apply": "api.single:apply",
    "consistency": "api.consistency:consistency",
    "cross": "api.studies:cross",
    "dry_run": "api.studies:dry_run",
    "inspect": "api.own_data:inspect",
    "list": "api.listing:listed",
    "meta": "api.meta:meta",
    "run": "api.studies:run",
    "simulate": "api.single:simulate",
}
__all__ = [
    "CrossdesignError",
    "NotApplicable",
    "Result",
    "analyze",
    "apply",
    "archive",
    "check_method",
    "compare",
    "consistency",
    "criterion",
    "cross",
    "dry_run",
    "export",
    "inspect",
    "list",
    "meta",
    "method",
    "new_method",
    "register",
    "replay",
    "run",
    "simulate",
    "simulator",
    "verify",
]


def __getattr__(name: str) -> Any:
    if name not in _ADDRESSES:
        raise AttributeError(f"module 'crossdesign' has no attribute '{name}'")
    module, _, attribute = _ADDRESSES[name].partition(":")
    return getattr(importlib.import_module(f"crossdesign.{module}"), attribute)
