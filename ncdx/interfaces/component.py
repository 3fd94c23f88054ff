"""What every pluggable part has: a name, parameters and a fingerprint."""

import sys
import uuid
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar, Self, get_type_hints

from ncdx.digests import digest, source_digest
from ncdx.errors import NcdxError, unknown

from .parameters import checked

_library_version = cache(version)
parameter_types: Callable[[type], dict[str, Any]] = cache(get_type_hints)


@dataclass(frozen=True)
class Component:
    """A frozen dataclass whose fields are its options, its logged params and its cache key."""

    kind: ClassVar[str]
    name: ClassVar[str]
    libraries: ClassVar[tuple[str, ...]] = ()
    """Distributions whose version can change a result."""
    _module_digest: ClassVar[str] = ""

    def __init_subclass__(cls) -> None:
        # Read now: by the time of a run, the file may no longer be the code that was imported.
        source = Path(getattr(sys.modules.get(cls.__module__), "__file__", None) or "")
        cls._module_digest = digest(source.read_bytes() if source.is_file() else uuid.uuid4().hex)

    def __post_init__(self) -> None:
        hints = parameter_types(type(self))
        for each in fields(self):
            key, value = f"{self.kind}.{each.name}", getattr(self, each.name)
            object.__setattr__(
                self, each.name, checked(key, value, hints[each.name], each.metadata)
            )

    @classmethod
    def of(cls, /, **params: Any) -> Self:
        """Like calling the class, with a helpful error for a key that it does not have."""
        known = [each.name for each in fields(cls)]
        for key in params:
            if key not in known:
                raise unknown(f"{cls.name} parameter", key, known)
        try:
            return cls(**params)
        except TypeError as error:
            raise NcdxError(f"{cls.kind} {cls.name}: {error}") from None

    @classmethod
    def upgrade(cls, params: dict[str, Any], stored_format: int) -> dict[str, Any]:
        """The parameters that mean today what `params` meant in a model file of that format."""
        return params

    def params(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def library_versions(self) -> dict[str, str]:
        return {library: _library_version(library) for library in self.libraries}

    def fingerprint(self) -> str:
        """Changes with the parameters, the libraries, and any code in the component's packages."""
        code = []
        for base in type(self).__mro__:
            if issubclass(base, Component):
                code += [base.__qualname__, base._module_digest, _package_digest(base.__module__)]
        return digest(repr(self.params()), repr(self.library_versions()), *code)


def _package_digest(module: str) -> str:
    package = sys.modules.get(module.partition(".")[0])
    return "".join(source_digest(Path(folder)) for folder in getattr(package, "__path__", ()))
