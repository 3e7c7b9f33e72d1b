"""Prevents Python's cycle collector from blocking the GUI thread."""

import gc
import sys


def freeze_imported_objects() -> None:
    """Exclude the libraries' objects from collection: they are never garbage, and traversing them takes 100 ms.

    Libraries load on first use, so this repeats after new imports. Application objects that are alive then are
    excluded too; reference counting still frees them unless they are in a cycle.
    """
    module_count = 0

    def freeze_after_imports(phase: str, info: dict[str, int]) -> None:
        nonlocal module_count
        if phase == "stop" and info["generation"] and len(sys.modules) > module_count:
            module_count = len(sys.modules)
            gc.freeze()

    gc.callbacks.append(freeze_after_imports)
