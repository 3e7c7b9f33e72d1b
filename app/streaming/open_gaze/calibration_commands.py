"""The `CALIBRATE_*` commands, and the `CAL` messages that report a calibration's progress."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from ...core.errors import describe_error
from ...gaze.features import Observation
from ..output import OutputHost
from .calibration import DWELL_LIMITS_S, MAX_POINT_COUNT, CalibrationOutcome, CalibrationSettings, ClientCalibration
from .client import Client
from .messages import Attributes, Request, parse_bounded_number, parse_state


class CalibrationCommands:
    """The server's one calibration. It ends when the client that started it disconnects. Runs on the event loop."""

    def __init__(self, host: OutputHost, send_to_all: Callable[[str, Attributes], None]) -> None:
        self._host = host
        self._send_to_all = send_to_all
        self._settings = CalibrationSettings()
        self._is_shown = False
        self._calibration: ClientCalibration | None = None
        self._owner: Client | None = None
        self._fit_task: asyncio.Task[None] | None = None
        self._outcome = CalibrationOutcome.from_failure((), "")

    def execute(self, request: Request, client: Client) -> Attributes:
        """The ACK's attributes. Raises KeyError or ValueError for a request that is refused."""
        values = request.attributes
        match request.name.removeprefix("CALIBRATE_"), request.is_set:
            case "START", is_set:
                if is_set and not parse_state(values):
                    self._cancel()
                elif is_set and not self._calibration:  # PyGaze repeats a request whose ACK is late
                    self._start(client)
                return {"STATE": self._calibration is not None}
            case "SHOW", is_set:
                if is_set:
                    self._is_shown = parse_state(values)
                    self._host.show_calibration(self._is_shown)
                return {"STATE": self._is_shown}
            case "TIMEOUT" | "DELAY" as name, is_set:
                if is_set:
                    duration_s = parse_bounded_number(values["VALUE"], DWELL_LIMITS_S[1])
                    self._settings = replace(self._settings, **{f"{name.lower()}_s": duration_s})  # type: ignore[arg-type]
                return {"VALUE": self._settings.delay_s if name == "DELAY" else self._settings.timeout_s}
            case "CLEAR" | "RESET" as name, is_set:
                if is_set:
                    self._settings = replace(self._settings, custom_points=() if name == "CLEAR" else None)
                return {"PTS": len(self._settings.points)}
            case "ADDPOINT", is_set:
                if is_set:
                    self._add_point(parse_bounded_number(values["X"], 1), parse_bounded_number(values["Y"], 1))
                return {"PTS": len(self._settings.points)} | {
                    f"{axis}{number}": coordinate
                    for number, point in enumerate(self._settings.points, 1)
                    for axis, coordinate in zip("XY", point, strict=True)
                }
            case "RESULT_SUMMARY", False:
                return self._outcome.build_summary_fields(self._host.monitor_px[2:])
        raise KeyError(request.name)

    def add_observation(self, observation: Observation) -> None:
        calibration = self._calibration
        if not calibration or self._fit_task:
            return
        previous_index = calibration.point_index
        calibration.add_observation(observation)
        for index in range(previous_index, calibration.point_index):
            self._announce_point("CALIB_RESULT_PT", calibration, index)
            self._announce_point("CALIB_START_PT", calibration, index + 1)
        if calibration.point_index == len(calibration.settings.points):
            self._fit_task = asyncio.create_task(self._fit_and_report(calibration))

    def release_client(self, client: Client) -> None:
        if client is self._owner:
            self._cancel()
            self._is_shown = False
            self._host.show_calibration(False)

    def _add_point(self, x: float, y: float) -> None:
        if len(self._settings.points) >= MAX_POINT_COUNT:
            raise ValueError(f"a calibration has at most {MAX_POINT_COUNT} points")
        self._settings = replace(self._settings, custom_points=(*self._settings.points, (x, y)))

    def _start(self, client: Client) -> None:
        if not self._settings.is_valid:
            raise ValueError(f"no points, or dwell_s {self._settings.dwell_s:g} is outside the range {DWELL_LIMITS_S}")
        calibration = ClientCalibration(self._settings, self._host.screen, self._host.clock.now_s())
        if not self._host.begin_calibration(calibration.timeline):
            raise ValueError("the tracker is stopped or busy")
        self._calibration = calibration
        self._owner = client
        self._outcome = CalibrationOutcome.from_failure((), "")  # the previous one may be another participant's
        asyncio.get_running_loop().call_soon(self._announce_point, "CALIB_START_PT", calibration, 0)  # after the ACK

    def _cancel(self) -> None:
        if self._fit_task:
            self._fit_task.cancel()
        if self._calibration:
            self._host.end_calibration(None)
        self._calibration = self._fit_task = None

    def _announce_point(self, name: str, calibration: ClientCalibration, index: int) -> None:
        if index < len(calibration.settings.points):
            x, y = calibration.settings.points[index]
            self._send_to_all(name, {"PT": index + 1, "CALX": x, "CALY": y})

    async def _fit_and_report(self, calibration: ClientCalibration) -> None:
        points = calibration.settings.points
        outcome = CalibrationOutcome.from_failure(points, "tracking stopped")
        try:
            if setup := self._host.setup:
                outcome = await asyncio.to_thread(calibration.fit, setup)
        except Exception as error:  # the client waits for a result in any case
            outcome = CalibrationOutcome.from_failure(points, describe_error(error))
        if not self._host.end_calibration(outcome.profile, outcome.failure):
            outcome = CalibrationOutcome.from_failure(points, "cancelled")
        self._outcome = outcome
        self._calibration = self._fit_task = None
        self._send_to_all("CALIB_RESULT", outcome.build_result_fields())
