"""From what a user names to a study whose designs are in full and whose paths are absolute."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from crossdesign.contracts.base import FieldError, validated
from crossdesign.contracts.study import Design, Registration, Setting, Study, Use
from crossdesign.designs import design_files, named_design
from crossdesign.errors import InputError
from crossdesign.formats.documents import LARGEST_BYTES, parse_document
from crossdesign.plugins.catalogue import Catalogue
from crossdesign.plugins.declarations import Kind
from crossdesign.plugins.files import is_file
from crossdesign.store.uploads import PREFIX

U = TypeVar("U", bound=Use)
LOCK_VERSION = 1
REGISTRATION = "registration.json"
_SUFFIXES = (".yaml", ".yml", ".json")


def study_from(document: Any, default_name: str = "custom") -> Study:
    """A study, a lock file, or a bare design, which may also have a study's keys such as ``seed``."""
    if not isinstance(document, dict):
        raise InputError("A study must be a mapping with 'designs', or a design with 'task', 'data' and 'methods'.")
    if "lock_version" in document:
        if document["lock_version"] != LOCK_VERSION:
            raise FieldError("lock_version", f"this release reads version {LOCK_VERSION}; upgrade crossdesign.")
        return validated(Study, document.get("study"), "study")
    if "registration_version" in document:
        return validated(Study, validated(Registration, document).study | {"registration": document})
    if "task" in document and "designs" not in document:
        outer = {key: document[key] for key in document.keys() & Study.model_fields.keys() - Design.model_fields.keys()}
        design = validated(
            Design, {"name": default_name} | {key: document[key] for key in document if key not in outer}
        )
        return validated(Study, {"designs": [design], **outer})
    return validated(Study, document)


def load(target: str | Path | Study | Design | dict[str, Any], catalogue: Catalogue) -> Study:
    """The study for a built-in design's name, a file, a mapping or a model."""
    if isinstance(target, Study):
        return localised(target, Path(), catalogue)
    if isinstance(target, dict):
        return localised(study_from(target), Path(), catalogue)
    if isinstance(target, Design) or not _is_document(str(target)):
        return localised(Study(designs=[target if isinstance(target, Design) else str(target)]), Path(), catalogue)
    path = Path(target)
    study = study_from(_read(path), path.stem)
    return localised(registered_in(study, registration_beside(path)), path.parent, catalogue)


def registration_beside(study_file: Path) -> Path:
    return study_file.with_name(f"{study_file.stem}.{REGISTRATION}")


def registered_in(study: Study, path: Path) -> Study:
    """The study with the registration at ``path``, if it has none yet and there is one."""
    if study.registration or not path.is_file():
        return study
    return study.model_copy(update={"registration": validated(Registration, _read(path), str(path))})


def localised(study: Study, folder: Path, catalogue: Catalogue) -> Study:
    """Read the design files that a study names, and anchor its relative paths in ``folder``."""

    def anchored_in(root: Path) -> "Paths":
        return Paths(catalogue, lambda path: str((root / Path(path).expanduser()).resolve()))

    def design(place: str, named: str | Design) -> Design:
        if isinstance(named, str) and _is_document(named):
            path = folder / named
            document = _read(path)
            document = {"name": path.stem} | document if isinstance(document, dict) else document
            return anchored_in(path.parent).in_design(validated(Design, document, named))
        return anchored_in(folder).in_design(full_design(place, named))

    designs = {str(named): design(f"designs[{at}]", named) for at, named in enumerate(study.designs)}
    methods = [
        method.model_copy(update={"home": designs[method.home].name}) if method.home in designs else method
        for method in study.methods
    ]
    data = [user_source(use, catalogue, exists=(folder / use.use).exists()) for use in study.data]
    rest = anchored_in(folder).in_study(study.model_copy(update={"designs": [], "data": data, "methods": methods}))
    return rest.model_copy(update={"designs": list(designs.values())})


def full_design(place: str, named: str | Design) -> Design:
    try:
        return named_design(named) if isinstance(named, str) else named
    except InputError as error:
        raise FieldError(place, str(error)) from None


def user_source(use: Use, catalogue: Catalogue, exists: bool = False) -> Use:
    """The user's data are a source by name, or else a path."""
    if is_file(use.use) or (use.use in catalogue.names("source") and (not exists or "path" in use.params)):
        return use
    return Use(use="folder", params={**use.params, "path": use.use})


def _is_document(name: str) -> bool:
    return name not in design_files() and (name.lower().endswith(_SUFFIXES) or Path(name).is_file())


def _read(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            return parse_document(file.read(LARGEST_BYTES + 1), str(path))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def _path_names(catalogue: Catalogue, kind: Kind, use: str) -> list[str]:
    try:
        return catalogue.card(kind, use).paths
    except InputError:  # the planner reports this, with its place
        return []


def grid_paths(setting: Setting, catalogue: Catalogue) -> list[str]:
    """The keys of a setting's grid whose values name files."""
    uses: dict[Kind, list[Use]] = {"source": setting.source, "step": setting.steps}
    uses["resampler"] = [setting.resample] if setting.resample else []
    spellings = []
    for kind, use in ((kind, use) for kind, own in uses.items() for use in own if setting.grid):
        for name in _path_names(catalogue, kind, use.use):
            value = use.params.get(name)
            spellings += [f"${use.use}.{name}", *(value if isinstance(value, list) else [value])]
            spellings += [f"${name}"] * (kind == "source")
    return [key for key in setting.grid if f"${key}" in spellings]


class Paths:
    """Rewrites every path in a study: to anchor them, or to put uploads in their place."""

    def __init__(self, catalogue: Catalogue, rewrite: Callable[[str], str]) -> None:
        self._catalogue, self._rewrite = catalogue, rewrite

    def in_study(self, study: Study) -> Study:
        return study.model_copy(
            update={
                "designs": [self.in_design(one) if isinstance(one, Design) else one for one in study.designs],
                "methods": self._uses("method", study.methods),
                "criteria": self._uses("criterion", study.criteria),
                "data": self._uses("source", study.data),
                "only": [self._rewrite(name) if is_file(name) else name for name in study.only],
            }
        )

    def in_design(self, design: Design) -> Design:
        return design.model_copy(
            update={
                "data": [self._setting(setting) for setting in design.data],
                "with_data": [self._setting(setting) for setting in design.with_data],
                "methods": self._uses("method", design.methods),
                "criteria": self._uses("criterion", design.criteria),
            }
        )

    def _setting(self, setting: Setting) -> Setting:
        return setting.model_copy(
            update={
                "source": self._uses("source", setting.source),
                "steps": self._uses("step", setting.steps),
                "resample": setting.resample and self._uses("resampler", [setting.resample])[0],
                "grid": self._values(setting.grid, grid_paths(setting, self._catalogue)),
            }
        )

    def _uses(self, kind: Kind, uses: Sequence[U]) -> list[U]:
        rewritten = []
        for use in uses:
            name = self._rewrite(use.use) if is_file(use.use) else use.use
            given = {part: value for part in ("params", "grid") if (value := getattr(use, part, None))}
            paths = _path_names(self._catalogue, kind, name) if given else []
            changes = {part: self._values(values, paths) for part, values in given.items()}
            rewritten.append(use.model_copy(update={"use": name, **changes}))
        return rewritten

    def _values(self, values: dict[str, Any], paths: list[str]) -> dict[str, Any]:
        def rewritten(value: Any) -> Any:
            if isinstance(value, list):
                return [rewritten(item) for item in value]
            return self._rewrite(value) if isinstance(value, str) and not value.startswith(("$", PREFIX)) else value

        return {name: rewritten(value) if name in paths else value for name, value in values.items()}
