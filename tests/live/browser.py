"""Drives headless Chromium over its debugging pipe."""
import base64
import json
import os
import subprocess
import time

KEYS = {"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Enter": 13, "Escape": 27, "Tab": 9, "/": 191}


class Browser:
    def __init__(self, folder):
        flags = ("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
                 "--disable-component-update --disable-sync --remote-debugging-pipe --window-size=1200,900 "
                 "--host-resolver-rules='MAP * ~NOTFOUND'" + (" --no-sandbox" if os.geteuid() == 0 else ""))
        self.process = subprocess.Popen(
            ["sh", "-c", f'exec chromium {flags} --user-data-dir="$0" about:blank 3<&0 4>&1 >/dev/null 2>&1', folder],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.pending, self.errors, self.session = b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        self.call("Runtime.enable")
        self.call("Page.enable")

    def receive(self):
        while b"\0" not in self.pending:
            more = self.process.stdout.read1()
            assert more, "Chromium has exited"
            self.pending += more
        text, _, self.pending = self.pending.partition(b"\0")
        message = json.loads(text)
        if message.get("method") in ("Runtime.exceptionThrown", "Page.javascriptDialogOpening"):
            self.errors.append(message)
        return message

    def call(self, method, **params):
        self.process.stdin.write(json.dumps({"id": 1, "method": method, "params": params, **self.session}).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (message := self.receive()):
            pass
        return message["result"]

    def open(self, path):
        """Returns the seconds until the page is drawn."""
        start = time.monotonic()
        self.call("Page.navigate", url=f"file://{path}")
        while not self.value("document.readyState === 'complete' && location.protocol === 'file:'"):
            pass
        self.value("new Promise(requestAnimationFrame)")
        return time.monotonic() - start

    def value(self, script):
        result = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def text(self, selector):
        return self.value(f"document.querySelector({selector!r}).innerText")

    def press(self, selector, *keys):
        if selector:
            self.value(f"document.querySelector({selector!r}).focus()")
        for key in keys:
            for kind in "keyDown", "keyUp":
                self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=KEYS[key],
                          text="\r" if (key, kind) == ("Enter", "keyDown") else "")

    def drag(self, selector, start, end):
        """Between two fractions of the element's width."""
        box = self.value(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")
        for kind, at in ("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end):
            self.call("Input.dispatchMouseEvent", type=kind, x=box["x"] + at * box["width"], y=box["y"] + 5, button="left", clickCount=1)

    def screenshot(self, path):
        with open(path, "wb") as file:
            file.write(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

    def close(self):
        self.process.terminate()
        self.process.wait()
