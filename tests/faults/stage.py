"""What a campaign runs on: roles under a supervisor, and a webhook receiver."""

import json
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Role:
    """Started again whenever it exits with a failure, as systemd or Docker would."""

    def __init__(self, name, arguments, folder, environment):
        self.name, self.exits = name, Counter()
        self._command = [sys.executable, "-m", "tests.faults.role", *arguments]
        self._folder, self._environment = folder, environment
        self._wanted, self._lock = True, threading.Lock()
        self._start()
        self._thread = threading.Thread(target=self._supervise, daemon=True)
        self._thread.start()

    def _start(self):
        # Through a pipe, as a full disk would otherwise silence it.
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen(
            self._command, cwd=self._folder, env=self._environment, **pipes
        )

    def _supervise(self):
        while True:
            with self.process, (self._folder / f"{self.name}.log").open("ab", 0) as log:
                log.writelines(self.process.stderr)
            self.exits[self.process.returncode] += 1
            time.sleep(0.5)
            with self._lock:
                if not (self._wanted and self.process.returncode):
                    return
                self._start()

    @property
    def running(self):
        return self._thread.is_alive()

    def end(self, *, gently=False):
        with self._lock:
            self._wanted = False
            self.process.terminate() if gently else self.process.kill()
        self._thread.join()


class Receiver(ThreadingHTTPServer):
    """`ids` has, for each flagged post, the webhook ids that it came under."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Hook)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.ids, self.mood = defaultdict(set), "well"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, *_):
        """A sender that is killed hangs up."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        alert = json.loads(self.rfile.read(int(self.headers["content-length"])))["data"]
        mood = self.server.mood
        while self.server.mood == "hanging":
            time.sleep(0.1)
        if mood == "well" and alert["kind"] == "flag":
            self.server.ids[alert["id"]].add(self.headers["webhook-id"])
        self.send_response(204 if mood == "well" else 503)
        self.end_headers()

    def log_message(self, *_):
        pass
