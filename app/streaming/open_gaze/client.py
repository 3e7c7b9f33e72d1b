"""One connected client's subscriptions and markers."""

import asyncio
from collections import deque
from dataclasses import dataclass, field

from .messages import Attributes, format_attributes, format_message

NO_MARKER = "0"
MAX_PENDING_MARKER_COUNT = 1000


@dataclass(eq=False)
class Client:
    transport: asyncio.Transport
    is_receiving: bool = False
    field_groups: set[str] = field(default_factory=set)
    persistent_marker: str = NO_MARKER
    _pending_markers: deque[str] = field(default_factory=lambda: deque(maxlen=MAX_PENDING_MARKER_COUNT))

    def send_message(self, tag: str, name: str, attributes: Attributes) -> None:
        self._write(format_message(tag, name, attributes))

    def add_marker(self, text: str, is_persistent: bool) -> None:
        """Each marker gets a record of its own, so that two markers within one frame are both kept."""
        self.persistent_marker = text if is_persistent else NO_MARKER
        if self.is_receiving:
            self._pending_markers.append(text)

    def send_record(self, groups: dict[str, str]) -> None:
        marker = self._pending_markers.popleft() if self._pending_markers else self.persistent_marker
        text = "".join(fields for group, fields in groups.items() if group in self.field_groups)
        if "USER_DATA" in self.field_groups:
            text += format_attributes({"USER": marker})
        self._write(f"<REC{text} />\r\n".encode())

    def _write(self, message: bytes) -> None:
        if not self.transport.is_closing():
            self.transport.write(message)
