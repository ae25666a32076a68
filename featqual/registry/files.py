"""Plugins that are a single file, and not installed."""

import hashlib
import sys
from pathlib import Path
from types import ModuleType

MODULE_PREFIX = "featqual_file_"
"""A plugin file's module is called this, followed by a hash of the file's path and contents."""


def import_file(path: Path) -> ModuleType:
    """Run the file as it is now, and return its module.

    Python's own import would trust bytecode, or an earlier import, that predates an edit.
    """
    source = path.read_bytes()
    path = path.resolve()
    name = MODULE_PREFIX + hashlib.sha256(bytes(path) + source).hexdigest()[:16]
    # As for a script, the modules beside it can be imported; but last, so that they shadow no library.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(source, module.__file__, "exec", dont_inherit=True), module.__dict__)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
