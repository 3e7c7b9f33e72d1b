"""Lists, selects, saves, renames and deletes profiles, and stores the selection for each camera and monitor."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from ..calibration.profile import Profile, load_profile
from ..calibration.store import MAX_NAME_LENGTH, ProfileEntry, ProfileStore
from ..core.errors import FoveateError, describe_error
from .settings import Settings
from .signals import Signal
from .tracking_controller import TrackingController


class ProfileController:
    """File operations run in order on a background thread, and report errors through `failed`."""

    def __init__(self, tracking: TrackingController, store: ProfileStore, settings: Settings) -> None:
        self.changed = Signal[()]()
        self.failed = Signal[str]()
        self.store = store
        self.entries = store.list_profiles()
        self._tracking = tracking
        self._settings = settings
        self._stored_profile: Profile | None = None  # the profile in use, as it is on disk
        self._last_profile: Profile | None = None  # the one in use when tracking last ran
        self._executor = ThreadPoolExecutor(max_workers=1)
        tracking.started.connect(self._restore_profile)
        tracking.state_changed.connect(self._record_profile)

    @property
    def is_modified(self) -> bool:
        """Whether the profile in use differs from its file, as after a drift correction, or has no file."""
        return self._tracking.profile is not None and self._tracking.profile is not self._stored_profile

    @property
    def quick_profile_name(self) -> str:
        """The name under which each quick calibration with this camera replaces the previous one."""
        return f"Quick, {self._tracking.state.setup.camera}"[:MAX_NAME_LENGTH]

    def refresh_entries(self) -> None:
        self._submit_operation(lambda: None, lambda _: None)

    def select_profile(self, entry: ProfileEntry | None) -> None:
        """None selects no calibration. The previous participant's state is discarded."""
        source = self._tracking.source

        def load_entry() -> Profile | None:
            return replace(load_profile(entry.path), name=entry.name) if entry else None

        def apply_profile(profile: Profile | None) -> None:
            if self._tracking.source is source and self._tracking.is_tracking:
                self._tracking.reset_participant(profile)
                self._store_selection(profile, entry)

        self._submit_operation(load_entry, apply_profile)

    def save_profile(
        self,
        profile: Profile,
        on_saved: Callable[[], object] = lambda: None,
        on_error: Callable[[str], object] | None = None,
    ) -> None:
        """Store `profile`. If the tracker then uses its calibrator, it becomes the selected profile."""

        def select_saved_profile(_: None) -> None:
            on_saved()
            active_profile = self._tracking.profile
            if active_profile and active_profile.calibrator is profile.calibrator:
                self._tracking.set_profile(profile)
                self._store_selection(profile, self._find_entry(profile.name))

        self._submit_operation(lambda: self.store.save(profile), select_saved_profile, on_error)

    def rename_profile(self, name: str, new_name: str, on_error: Callable[[str], object] | None = None) -> None:
        def rename_active_profile(_: None) -> None:
            if (profile := self._tracking.profile) and profile.name == name:
                was_modified = self.is_modified
                self._tracking.set_profile(renamed_profile := replace(profile, name=new_name))
                self._store_selection(None if was_modified else renamed_profile, self._find_entry(new_name))

        self._submit_operation(lambda: self.store.rename(name, new_name), rename_active_profile, on_error)

    def delete_profile(self, name: str, on_error: Callable[[str], object] | None = None) -> None:
        def discard_active_profile(_: None) -> None:
            if self._last_profile and self._last_profile.name == name:
                self._last_profile = None
                self._tracking.reset_participant()

        self._submit_operation(lambda: self.store.delete(name), discard_active_profile, on_error)

    def close(self) -> None:
        self._executor.submit(lambda: None).result()

    def _find_entry(self, name: str) -> ProfileEntry | None:
        return next((entry for entry in self.entries if entry.name == name), None)

    def _get_setting_keys(self) -> list[str]:
        """Empty for a video, which may show anyone and therefore starts without a profile."""
        setup = self._tracking.state.setup
        return [f"profile/{setup.camera}/{setup.monitor}", f"profile/{setup.camera}"] if setup.camera else []

    def _store_selection(self, profile: Profile | None, entry: ProfileEntry | None) -> None:
        self._stored_profile = profile
        for key in self._get_setting_keys():
            self._settings.set(key, str(entry.path) if entry else "")

    def _record_profile(self) -> None:
        if self._tracking.is_tracking:
            self._last_profile = self._tracking.profile

    def _restore_profile(self) -> None:
        """After a restart of the same camera, its calibration continues, saved or not."""
        setup = self._tracking.state.setup
        last_profile = self._last_profile
        if last_profile and setup.camera and last_profile.setup.model_copy(update={"model": setup.model}) == setup:
            self._tracking.set_profile(last_profile)
            return
        remembered_path = ""
        for key in reversed(self._get_setting_keys()):
            remembered_path = self._settings.get(key, remembered_path)
        if entry := next((entry for entry in self.entries if str(entry.path) == remembered_path), None):
            self.select_profile(entry)

    def _submit_operation[Result](
        self,
        operation: Callable[[], Result],
        on_result: Callable[[Result], object],
        on_error: Callable[[str], object] | None = None,
    ) -> None:
        """Run `operation`, refresh `entries`, and then call `on_result`, which may raise FoveateError."""
        report_error = on_error or self.failed.emit

        def deliver_result(entries: list[ProfileEntry], callback: Callable[[], object]) -> None:
            self.entries = entries
            try:
                callback()
            except FoveateError as error:
                report_error(str(error))
            self.changed.emit()

        def run_operation() -> None:
            try:
                callback = partial(on_result, operation())
            except Exception as error:
                callback = partial(report_error, describe_error(error))
            entries = self.store.list_profiles()
            self._tracking.dispatcher.post(lambda: deliver_result(entries, callback))

        self._executor.submit(run_operation)
