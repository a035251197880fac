"""What the worker does by the clock, and the long jobs that pages hand it."""

import threading
import time

import procrastinate

from judgeforge_core.domain.errors import UnavailableError
from judgeforge_core.domain.runs import Run
from judgeforge_core.services import upkeep
from judgeforge_core.services.catalog import segments
from judgeforge_core.services.lab import tuning
from judgeforge_core.services.lab.tries import lifecycle, work
from judgeforge_core.services.monitoring.problems import round_work
from judgeforge_core.services.runs import runs
from judgeforge_core.services.runs.runs import Status
from judgeforge_core.worker.standstill import Standstill


def add_to(app: procrastinate.App, ending: threading.Event) -> None:
    @app.periodic(cron="* * * * *")
    @app.task(name="sweep", queueing_lock="sweep", lock="sweep")
    def sweep(timestamp: int) -> None:
        upkeep.sweep()

    @app.periodic(cron="* * * * * */5")
    @app.task(name="conversations", queueing_lock="conversations", lock="conversations")
    def queue_conversations(timestamp: int) -> None:
        upkeep.queue_quiet_conversations()

    @app.periodic(cron="* * * * * */10")
    @app.task(name="explanations", queueing_lock="explanations", lock="explanations")
    def index_explanations(timestamp: int) -> None:
        upkeep.index_explanations(ending.is_set)

    @app.periodic(cron="* * * * * */10")
    @app.task(name="expiry", queueing_lock="expiry", lock="expiry")
    def expire_old_text(timestamp: int) -> None:
        upkeep.expire_old_text(ending.is_set)

    @app.periodic(cron="*/10 * * * *")
    @app.task(name="review", queueing_lock="review", lock="review")
    def review(timestamp: int) -> None:
        upkeep.review()

    def wait_for(run: Run) -> Status:
        """The drain jobs do the work. A held judge is waited for as long as a command would."""
        standstill = Standstill()
        while (status := runs.status(run)).state == "running" or status.held:
            if not status.held:
                standstill.reset()
            elif standstill.held_too_long(status):
                break
            if ending.is_set():
                raise UnavailableError("The worker was stopped.")
            time.sleep(0.5)
        return status

    @app.task(name="tune")
    def tune(tuning_id: int) -> None:
        tuning.carry_out(tuning_id, wait_for)

    @app.task(name="discover")
    def discover(round_id: int, turn: int) -> None:
        round_work.carry_out(round_id, turn, ending.is_set)

    @app.task(name="try")
    def answer_questions(try_id: int) -> None:
        work.carry_out(try_id, ending.is_set)

    @app.periodic(cron="* * * * * */10")
    @app.task(name="tries", queueing_lock="tries", lock="tries")
    def wake_tries(timestamp: int) -> None:
        lifecycle.wake_abandoned()

    @app.task(name="segments")
    def rebuild_segments(dataset_id: int) -> None:
        segments.rebuild(dataset_id)
