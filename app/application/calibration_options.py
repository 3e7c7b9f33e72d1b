"""The tasks and the calibrator of a full calibration."""

from collections.abc import Sequence

from ..calibration.method import Method
from ..targets.tasks import DEFAULT_TASKS, Task, load_built_in_task
from .calibration_run import CalibrationPlan, make_validated_plan
from .settings import Settings

OPTIONAL_TASKS = ("thirteen-points",)


class CalibrationOptions:
    """`custom_tasks` come from the command line, so they start enabled and their selection is not stored."""

    def __init__(self, settings: Settings, custom_tasks: Sequence[Task] = ()) -> None:
        self._settings = settings
        self._built_in_names = (*DEFAULT_TASKS, *OPTIONAL_TASKS)
        self.tasks = [*map(load_built_in_task, self._built_in_names), *custom_tasks]
        enabled_names = settings.get("calibration/tasks", list(DEFAULT_TASKS))
        self.is_task_enabled = [name in enabled_names for name in self._built_in_names] + [True] * len(custom_tasks)

    @property
    def method(self) -> Method:
        stored_method = self._settings.get("calibration/method", "")
        return Method(stored_method) if stored_method in Method else Method.AUTO

    @property
    def plan(self) -> CalibrationPlan:
        tasks = tuple(task for task, is_enabled in zip(self.tasks, self.is_task_enabled, strict=True) if is_enabled)
        return make_validated_plan(tasks, self.method)

    def set_method(self, method: Method) -> None:
        self._settings.set("calibration/method", method.value)

    def set_task_enabled(self, task_index: int, is_enabled: bool) -> None:
        self.is_task_enabled[task_index] = is_enabled
        names = [name for index, name in enumerate(self._built_in_names) if self.is_task_enabled[index]]
        self._settings.set("calibration/tasks", names)
