"""Finding what the modules of a package define, so that adding a module is all it takes."""

import importlib
import pkgutil
from types import ModuleType
from typing import Any


def modules(package: str) -> list[ModuleType]:
    found = pkgutil.iter_modules(importlib.import_module(package).__path__, f"{package}.")
    return [importlib.import_module(each.name) for each in found]


def members(package: str, name: str) -> list[Any]:
    """The value of `name` in each of the package's modules that has one."""
    return [getattr(module, name) for module in modules(package) if hasattr(module, name)]
