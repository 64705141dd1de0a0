"""Finding what the modules of a package define, so that adding a module is all it takes."""

import importlib
import pkgutil
from typing import Any


def members(package: str, name: str) -> list[Any]:
    """The value of `name` in each of the package's modules that has one."""
    found = pkgutil.iter_modules(importlib.import_module(package).__path__, f"{package}.")
    modules = (importlib.import_module(each.name) for each in found)
    return [getattr(module, name) for module in modules if hasattr(module, name)]
