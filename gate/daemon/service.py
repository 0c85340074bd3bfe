"""The daemon from start to stop."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from gate.config.settings import SETTINGS_FILE
from gate.daemon import systemd
from gate.daemon.commands import Commands
from gate.daemon.parts import Parts
from gate.daemon.reasons import Running
from gate.daemon.records import Records
from gate.daemon.run_output import Row, RunOutput
from gate.daemon.stopping import stop_flag
from gate.daemon.supervisor import supervise
from gate.daemon.vision.messages import VisionStart
from gate.daemon.workers.control_socket import ControlSocket
from gate.daemon.workers.folder_watcher import FolderWatcher
from gate.daemon.workers.vision_process import VisionProcess
from gate.daemon.workers.worker import Worker
from gate.errors import GateError
from gate.hardware.cameras import CameraSource, choose_source
from gate.hardware.gpio import Gpio
from gate.hardware.wiring import forget_claimed, note_claimed, output_pins
from gate.operations.control import SOCKET_FILE
from gate.operations.log.gaps import LogGap
from gate.site.last_good_settings import LAST_GOOD_FILE, usable_settings
from gate.site.locks import daemon_lock
from gate.values.events import Outcome

if TYPE_CHECKING:
    from gate.daemon.playback import Frames, Playback

_LAST_WORDS_S = 3.0


def run_gate(
    state: Path,
    models: Path,
    source: str | None,
    show: Callable[[Row], None],
    warn: Callable[[str], None],
    *,
    mock: bool,
) -> None:
    """Until a signal, a `restart` or the end of a recording. Call it on the main thread."""
    usable = usable_settings(state)
    records = Records(state, usable.settings, usable.text)
    camera = records.settings.camera
    chosen = choose_source(camera.source.get_secret_value() if source is None else source, camera)
    if isinstance(chosen, Path):
        _play_file(records, models, chosen, show, warn)
    else:
        run_camera(records, models, chosen, show, mock=mock)


def run_camera(
    records: Records, models: Path, source: CameraSource, show: Callable[[Row], None], *, mock: bool
) -> None:
    # A gate that has lost its database still has an exit button to serve.
    if not any((records.state / name).exists() for name in (SETTINGS_FILE, LAST_GOOD_FILE)):
        records.open().close()
    with _running(records, models, source, time.monotonic, show, mock=mock) as running:
        supervise(*running)


def _play_file(
    records: Records,
    models: Path,
    path: Path,
    show: Callable[[Row], None],
    warn: Callable[[str], None],
) -> None:
    # A live gate's own process never loads these.
    from gate.daemon.playback import Playback
    from gate.hardware.recordings import wanted_frames
    from gate.vision.photos import read_photo

    playback = Playback()
    with closing(wanted_frames(path, read_photo, playback.wants, skipped=warn)) as frames:
        # A bad recording is refused before anything is logged.
        _play(records, models, playback, chain([next(frames)], frames), show)


def play_recording(
    records: Records, models: Path, frames: "Frames", show: Callable[[Row], None]
) -> None:
    from gate.daemon.playback import Playback

    _play(records, models, Playback(), frames, show)


def _play(
    records: Records,
    models: Path,
    playback: "Playback",
    frames: "Frames",
    show: Callable[[Row], None],
) -> None:
    """Always on mock pins: footage of a resident must not open a real gate."""
    records.open().close()
    source = CameraSource("recording")
    with _running(records, models, source, playback.clock, show, mock=True) as (parts, _, _):
        playback.play(parts, models, frames)
    if parts.log_writer.waiting:
        raise GateError(f"Some events were not logged. {parts.health.faults.get('log', '')}")


@contextmanager
def _running(
    records: Records,
    models: Path,
    source: CameraSource,
    clock: Callable[[], float],
    show: Callable[[Row], None],
    *,
    mock: bool,
) -> Iterator[tuple[Parts, threading.Thread, Sequence[Worker]]]:
    with ExitStack() as stack:
        stopping = stack.enter_context(_stopped_by_signals())
        stack.enter_context(daemon_lock(records.state))
        gpio = stack.enter_context(closing(Gpio(mock=mock)))
        run_output = RunOutput(show, clock)
        stack.callback(run_output.finish, None if source.name == "recording" else _LAST_WORDS_S)
        parts = Parts(records, gpio, clock, run_output, stopping)
        if not mock:
            note_claimed(records.state, output_pins(records.settings))
        control = ControlSocket(
            records.state, Commands(parts, source.name).answer, parts.health, stopping
        )
        workers: list[Worker] = [parts.decision_worker, parts.settings_watcher, control]
        listeners = [worker.wake for worker in workers]
        workers.append(FolderWatcher(records.state, listeners, parts.health, stopping))
        if parts.readers.wired:
            workers.append(parts.readers)
        if source.open:
            start = VisionStart(records, models, source.open)
            workers.append(VisionProcess(start, parts.vision, parts.health, stopping))
        door = threading.Thread(target=parts.door.run, name="door", daemon=True)
        parts.report(Running.STARTED, _circumstances(records, source, mock=mock))
        for worker in (parts.log_writer, *workers):
            worker.thread.start()
        # The mode is loaded before any input is read, but a dead disk can't hold up the exit.
        parts.decision_worker.tried.wait(_LAST_WORDS_S)
        door.start()
        parts.settings_watcher.tried.wait(_LAST_WORDS_S)
        systemd.notify("READY=1")
        try:
            yield parts, door, [parts.log_writer, *workers]
        except Exception as error:  # noqa: BLE001 (the process's boundary)
            parts.health.fail("daemon", error)
            raise GateError(parts.health.faults["daemon"]) from None
        finally:
            _stop(parts, workers)


def _circumstances(records: Records, source: CameraSource, *, mock: bool) -> str:
    notes = [f"source {source.name}", f"{'mock' if mock else 'real'} pins"]
    if not records.settings.liveness.enabled:
        notes.append("liveness off")
    # A daemon that stops cleanly takes its socket away.
    if (records.state / SOCKET_FILE).exists():
        notes.append("after a crash or a power cut")
    return ", ".join(notes)


def _stop(parts: Parts, workers: Sequence[Worker]) -> None:
    parts.stopping.set()
    parts.door.close()
    if not parts.gpio.mock:
        forget_claimed(parts.records.state)
    systemd.notify("STOPPING=1")
    end_s = time.monotonic() + _LAST_WORDS_S
    for worker in workers:
        worker.wake()
    for worker in workers:
        worker.thread.join(max(0, end_s - time.monotonic()))
        worker.abort()
    parts.arrivals.release_all()
    parts.report(Running.STOPPED)
    if lost := parts.log_writer.finish(_LAST_WORDS_S):
        parts.run_output.event(Outcome.ALARM, LogGap.EVENTS_LOST, f"{lost} events")
    counts = {key: parts.run_output.counts[key] for key in ("granted", "denied", "pulses")}
    parts.run_output.say("summary", frames=parts.vision.watched, **counts)


@contextmanager
def _stopped_by_signals() -> Iterator[threading.Event]:
    """Unhandled, these would end the process with the relay as it was."""
    numbers = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT)
    before = {n: was for n in numbers if (was := signal.getsignal(n)) != signal.SIG_IGN}
    try:
        yield stop_flag(before)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
