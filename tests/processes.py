"""Real `judgeforge` processes for tests."""

import os
import signal
import socket
import subprocess
import sys
import time

import httpx2

COMMAND = [sys.executable, "-m", "judgeforge_core"]


def until(condition, seconds=60, about=""):
    """Wait for a true value, and give it. The limit only ends a test that hangs."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting {about}"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def answers(url):
    try:
        return httpx2.get(f"{url}/api/health", trust_env=False).status_code == 200
    except httpx2.TransportError:
        return False


class Processes:
    def __init__(self, folder):
        self.folder = folder
        self.started = []

    def start(self, *arguments, command=COMMAND, **variables):
        """Its output is in the file `process.log`."""
        log = self.folder / f"process-{len(self.started)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*command, *map(str, arguments)],
                env=os.environ | variables,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        process.log, process.log_start = log, 0
        self.started.append(process)
        return process

    def serve(self, *arguments, **options):
        """A running server; its address is `process.url`."""
        port = free_port()
        process = self.start("serve", "--port", port, *arguments, **options)
        process.url = f"http://127.0.0.1:{port}"
        until(lambda: process.poll() is not None or answers(process.url), 180, "for the server")
        assert process.poll() is None, process.log.read_text()
        return process

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.started:
            if process.poll() is None:
                process.send_signal(signal.SIGTERM)
        for process in self.started:
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
