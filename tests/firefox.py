"""Firefox as Debian ships it, which Playwright cannot drive, through its own WebDriver BiDi port."""

import json
import re
import subprocess
from base64 import b64decode
from contextlib import closing, contextmanager
from itertools import count

from websocket import create_connection


class FirefoxPage:
    """The few methods of a Playwright page that the tests share between browsers."""

    def __init__(self, socket):
        self._socket, self._ids = socket, count()
        self._send("session.new", capabilities={})
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def goto(self, address):
        self._send("browsingContext.navigate", context=self._context, url=address, wait="complete")

    def set_viewport_size(self, size):
        self._send("browsingContext.setViewport", context=self._context, viewport=size)

    def evaluate(self, function, argument=None):
        call = f"JSON.stringify(({function})({json.dumps(argument)}) ?? null)"
        reply = self._send("script.evaluate", expression=call, target={"context": self._context}, awaitPromise=False)
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def screenshot(self):
        return b64decode(self._send("browsingContext.captureScreenshot", context=self._context)["data"])

    def _send(self, method, **params):
        sent = next(self._ids)
        self._socket.send(json.dumps({"id": sent, "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv())).get("id") != sent:
            pass
        assert reply["type"] == "success", reply
        return reply["result"]


@contextmanager
def firefox_page(path, profile):
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);\n')
    command = [path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://127\.0\.0\.1:\d+", line)))
            with closing(create_connection(f"{address}/session", timeout=60, suppress_origin=True)) as socket:
                yield FirefoxPage(socket)
        finally:
            process.terminate()
