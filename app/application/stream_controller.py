"""Starts and stops the outputs. Each is a sink of the live pipeline, and is off until it is enabled."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from ..streaming.output import Output, PixelRectangle
from ..streaming.pointer.controller import DEFAULT_DWELL_S
from ..tracking.sinks import DEFAULT_MAX_BACKLOG
from .signals import Signal
from .stream_host import StreamHost
from .tracking_controller import SinkRegistration, TrackingController


class OutputKind(StrEnum):
    JSON = "JSON"
    LSL = "LSL"
    OPEN_GAZE = "Open Gaze"
    WEBSOCKET = "WebSocket"
    OPTIKEY = "OptiKey"
    DESKTOP = "Pointer"


# These outputs treat each sample as current, so their backlog is limited to the newest one.
_IMMEDIATE_KINDS = (OutputKind.OPTIKEY, OutputKind.DESKTOP)


@dataclass(frozen=True)
class DesktopOptions:
    moves_pointer: bool = False
    learns_clicks: bool = False
    dwell_s: float | None = DEFAULT_DWELL_S


class StreamController:
    """Call it on the dispatcher's thread. Each `enable_` method imports its output, and raises FoveateError."""

    def __init__(self, tracking: TrackingController, monitor_px: PixelRectangle) -> None:
        self.changed = Signal[()]()
        self.output_failed = Signal[str]()
        self.host = StreamHost(tracking, monitor_px)
        self.tracking = tracking
        self.outputs: dict[OutputKind, Output] = {}
        self._registrations: dict[OutputKind, SinkRegistration] = {}

    def enable_lsl(self, camera: str) -> None:
        from ..streaming.lsl import LslOutput

        self.enable(OutputKind.LSL, lambda: LslOutput(camera))

    def enable_open_gaze(self, port: int) -> None:
        from ..streaming.open_gaze.server import OpenGazeOutput

        self.enable(OutputKind.OPEN_GAZE, lambda: OpenGazeOutput(self.host, port))

    def enable_websocket(self, allowed_origins: list[str], port: int) -> None:
        from ..streaming.websocket import WebSocketOutput

        self.enable(OutputKind.WEBSOCKET, lambda: WebSocketOutput(self.host, allowed_origins, port))

    def enable_optikey(self, port: int) -> None:
        from ..streaming.optikey import OptiKeyOutput

        self.enable(OutputKind.OPTIKEY, lambda: OptiKeyOutput(self.host, port))

    def enable_desktop(self, options: DesktopOptions) -> None:
        from ..streaming.pointer.output import DesktopOutput

        previous_output = self.outputs.get(OutputKind.DESKTOP)

        def create_output() -> DesktopOutput:
            output = DesktopOutput(self.host, options.moves_pointer, options.learns_clicks, options.dwell_s)
            output.is_paused = isinstance(previous_output, DesktopOutput) and previous_output.is_paused
            return output

        self.enable(OutputKind.DESKTOP, create_output)

    def enable(self, kind: OutputKind, create_output: Callable[[], Output]) -> None:
        """Replaces the output of the same kind."""
        self.disable(kind)
        self.outputs[kind] = output = create_output()
        self._registrations[kind] = self.tracking.add_sink(
            output.publish,
            max_backlog=1 if kind in _IMMEDIATE_KINDS else DEFAULT_MAX_BACKLOG,
            on_error=lambda message: self.tracking.dispatcher.post(lambda: self._handle_failure(kind, message)),
        )
        self.changed.emit()

    def disable(self, kind: OutputKind) -> None:
        if kind in self.outputs:
            self._registrations.pop(kind).close()
            self.outputs.pop(kind).close()
            self.changed.emit()

    def list_clients(self) -> list[tuple[OutputKind, str]]:
        return [(kind, client) for kind, output in self.outputs.items() for client in output.list_clients()]

    def close(self) -> None:
        for kind in list(self.outputs):
            self.disable(kind)

    def _handle_failure(self, kind: OutputKind, message: str) -> None:
        self.disable(kind)
        self.output_failed.emit(f"{kind}: {message}")
