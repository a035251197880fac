import asyncio
import functools
import signal
import sys
import threading

import pytest

from judgeforge import tasks
from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.runs import runs
from tests.python.conftest import CODE, questions


def ask(task, inputs, at_once):
    return tasks.ask_all(task, inputs, at_once, lambda *_: None)


def test_plain_tasks_run_side_by_side_within_the_bound():
    together, threads = threading.Barrier(3, timeout=60), set()

    def task(given):
        together.wait()
        threads.add(threading.get_ident())
        return given

    assert ask(task, range(9), 3) == [{"returned": n} for n in range(9)]
    assert len(threads) == 3
    assert ask(lambda _: threading.get_ident(), [0], 1) == [{"returned": threading.get_ident()}]


def test_async_tasks_of_any_kind_share_one_loop_that_outlives_them():
    together, loops = asyncio.Barrier(2), set()

    class Bot:
        async def __call__(self, given, suffix=""):
            loops.add(asyncio.get_running_loop())
            await together.wait()
            return sys.exit(3) if given == "exit" else given + suffix

    assert ask(Bot(), ["a", "exit"], 2) == [{"returned": "a"}, {"error": "SystemExit: 3"}]
    assert ask(functools.partial(Bot(), suffix="!"), "ab", 2) == [{"returned": "a!"}, {"returned": "b!"}]
    assert len(loops) == 1


def test_it_works_inside_a_running_loop_and_prints_nothing(lab, capfd):
    async def bot(messages):
        messages.append({"role": "assistant", "content": "yes"})
        steps = [{"name": "look", "arguments": {"q": messages[0]["content"]}, "result": "found"}]
        return {"output": "yes", "context": ["A passage"], "steps": steps, "latency_ms": 5}

    async def cell():
        messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "An old answer"}]
        return lab.evaluate([{"id": "a", "messages": messages, "reference": "yes"}], **CODE, task=bot)

    assert asyncio.run(cell()).scores.value.tolist() == [True]
    item = explorer.item(datasets.get("bot"), "a").item
    assert (item.input_text, item.output, item.context) == ("user: Hi", "yes", ["A passage"])
    assert (item.steps[0].arguments, item.metadata) == ({"q": "Hi"}, {"latency_ms": 5})
    assert capfd.readouterr() == ("", "")


def test_a_task_that_fails_is_a_missing_answer_which_counts_against_the_bot(lab):
    answers = iter([lambda: 1 / 0, lambda: None, object, lambda: "x" * 1_000_001, lambda: "yes"])
    result = lab.evaluate(questions(5), **CODE, task=lambda _: next(answers)(), concurrency=1)
    assert result.scores.value.tolist() == [None, None, None, None, True]
    for said, reason in zip(result.scores.explanation, ["ZeroDivisionError", "None", "object", "longer"], strict=False):
        assert reason in said
    failure = {"error": "ZeroDivisionError: division by zero", "bot_error": True}
    assert explorer.item(datasets.get("bot"), "000").item.metadata == failure
    with pytest.raises(AssertionError, match="000"):
        result.check(threshold=0.5, max_failed=1)

    good = lab.evaluate(questions(5), **CODE, task=lambda _: "yes")
    assert good.check(threshold=1)["passed"]
    assert explorer.item(datasets.get("bot"), "000").item.metadata == {}
    down = lab.evaluate(questions(5), **CODE, task=lambda _: 1 / 0)
    for limits in ({"threshold": 0.1}, {"baseline": good}):
        with pytest.raises(AssertionError):
            down.check(**limits)


def test_an_interrupt_cancels_the_run(lab, model, provider):
    main, first = threading.get_ident(), threading.Lock()

    def interrupt(asked):
        if first.acquire(blocking=False):
            signal.pthread_kill(main, signal.SIGINT)

    provider.answer, provider.latency = interrupt, 0.2
    with pytest.raises(KeyboardInterrupt):
        lab.evaluate(questions(1000), **model, task=str)
    status = runs.status(runs.recent(None)[0])
    assert status.run.cancelled and status.progress.cancelled
    assert len(provider.asked) < 1000
