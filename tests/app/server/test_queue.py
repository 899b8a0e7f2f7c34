import threading
import time
import weakref

import pytest

from bnengine.errors import InputError
from bnengine.ui.server.queue import LONG_TURN, LONG_WAIT, Job, Queue


def submit(queue, owner, work):
    job = Job("Work", work, owner)
    queue.submit(job)
    return job


def until(released):
    def work(progress):
        while not released.wait(0.005):
            progress(0.5, "Working")

    return work


def test_visitors_take_turns_however_many_jobs_one_of_them_queues():
    queue, released, order = Queue(slots=1), threading.Event(), []
    submit(queue, "greedy", until(released))
    owners = ["greedy", "greedy", "ann", "bo", "ann"]
    jobs = [submit(queue, owner, lambda _, owner=owner: order.append(owner)) for owner in owners]
    released.set()
    assert all(job.ended.wait(30) for job in jobs)
    assert order == ["ann", "bo", "greedy", "ann", "greedy"]


def test_running_jobs_are_bounded_overall_and_to_one_a_visitor():
    queue, released = Queue(slots=2), threading.Event()
    jobs = [submit(queue, owner, until(released)) for owner in "aabc"]
    assert [job.started is not None for job in jobs] == [True, False, True, False]
    released.set()
    assert all(job.ended.wait(30) for job in jobs)


def test_cancel_stops_a_running_job_and_a_waiting_one_never_starts():
    queue, ran = Queue(slots=1), []
    running = submit(queue, "a", until(threading.Event()))
    waiting = submit(queue, "b", ran.append)
    waiting.cancel()
    running.cancel()
    assert waiting.ended.wait(30)
    assert not ran
    assert not running.error


def test_a_long_job_gives_way_only_to_someone_else_who_is_kept_waiting():
    queue = Queue(slots=1)
    long = submit(queue, "a", until(threading.Event()))
    submit(queue, "a", lambda _: None)
    later = time.monotonic() + LONG_TURN + 1
    assert not queue.is_held_up(later)
    other = submit(queue, "b", lambda _: None)
    assert not queue.is_held_up(time.monotonic() + LONG_WAIT + 1)
    assert queue.is_held_up(later)
    queue.stop_oldest("Others waited.")
    assert other.ended.wait(30)
    assert long.error == "Others waited."


@pytest.mark.parametrize(
    ("failure", "shown"),
    [
        (InputError("Too wide."), "Too wide."),
        (MemoryError(), "memory"),
        (KeyError("x"), "KeyError"),
    ],
)
def test_a_failure_becomes_a_message_and_frees_the_place(failure, shown):
    def fail(progress):
        raise failure

    queue = Queue(slots=1)
    failed, following = submit(queue, "a", fail), submit(queue, "a", lambda _: None)
    assert following.ended.wait(30)
    assert shown in failed.error


def test_a_finished_job_lets_go_of_its_work():
    def work(progress):
        pass

    job, alive = submit(Queue(slots=1), "a", work), weakref.ref(work)
    del work
    assert job.ended.wait(30)
    assert alive() is None
