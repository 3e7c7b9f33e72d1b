"""Format versions of the stored files, and the migrations between them.

A migration converts the parsed content of version n to that of version n + 1, in memory: stored files are never
rewritten. A change that an older schema cannot describe needs one; a new optional key or column does not.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .errors import FoveateError

type Content = dict[str, Any]
type Migration = Callable[[Content], Content]


@dataclass(frozen=True)
class StoredFormat:
    migrations: tuple[Migration, ...] = ()  # the first upgrades version 1

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def upgrade(self, content: Content, stored_version: object) -> Content:
        """Return `content` in the current version. The caller adds the file's name to a FoveateError."""
        if type(stored_version) is not int or stored_version < 1:
            raise FoveateError(f"format_version is {stored_version!r:.30}, but must be a positive integer")
        if stored_version > self.version:
            raise FoveateError(f"has format version {stored_version}, which needs a newer Foveate")
        for migrate in self.migrations[stored_version - 1 :]:
            content = migrate(content)
        return content


def _add_task_roles(content: Content) -> Content:
    """Session version 1 stored only a task's title, from which readers inferred its role."""
    roles = {"Drift check": "drift_check", "Accuracy check": "validation"}
    events = [
        {"role": roles.get(str(event.get("name")), "calibration")} | event if event.get("kind") == "task" else event
        for event in content["events"]
    ]
    return content | {"events": events}


# Content: "header" contains the parsed JSON, and every other key an array.
PROFILE_FORMAT = StoredFormat()

# Content: "header" contains session.json, and "events" the objects of events.jsonl.
SESSION_FORMAT = StoredFormat((_add_task_roles,))

# Content: the parsed areas.json. A file without `format_version` is version 1.
AREAS_FORMAT = StoredFormat()

# Content: the parsed study.toml.
STUDY_FORMAT = StoredFormat()

# Content: arrays by key. A file without `format_version` is version 1.
CHECKPOINT_FORMAT = StoredFormat()
