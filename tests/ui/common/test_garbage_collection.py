import subprocess
import sys

PROGRAM = """
import gc, weakref
from foveate.ui.common.garbage_collection import freeze_imported_objects

freeze_imported_objects()
import polars, h5py
gc.collect()
assert len(gc.get_objects()) < gc.get_freeze_count() / 20

class Node: ...
node = Node()
node.next, node_reference = node, weakref.ref(node)
gc.collect()
del node
gc.collect()
assert node_reference() is None
"""


def test_libraries_are_exempt_and_later_cycles_are_still_collected():
    subprocess.run([sys.executable, "-c", PROGRAM], check=True)
