"""Drives headless Chromium through its DevTools pipe, with real mouse and key events."""

import base64
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any


class Browser:
    """One tab. Any uncaught exception in the page, or any request to a network, fails the test."""

    def __init__(self, width: int = 1500, height: int = 860) -> None:
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        theirs_in, ours_out = os.pipe()
        ours_in, theirs_out = os.pipe()
        flags = [
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--disable-component-update",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--no-first-run",
            "--remote-debugging-pipe",
            f"--user-data-dir={self.profile.name}",
        ]
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", *flags],
            stdin=theirs_in,
            stdout=theirs_out,
            stderr=subprocess.DEVNULL,
        )
        os.close(theirs_in)
        os.close(theirs_out)
        self.requests, self.replies = os.fdopen(ours_out, "wb"), ours_in
        self.pending, self.count, self.session = b"", 0, ""
        target = self.send("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.send("Target.attachToTarget", targetId=target, flatten=True)[
            "sessionId"
        ]
        self.send("Runtime.enable")
        self.send("Network.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(width, height)

    def resize(self, width: int, height: int) -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)

    def receive(self) -> Any:
        while b"\0" not in self.pending:
            chunk = os.read(self.replies, 1 << 20)
            assert chunk, "Chromium ended"
            self.pending += chunk
        text, self.pending = self.pending.split(b"\0", 1)
        message = json.loads(text)
        assert message.get("method") != "Runtime.exceptionThrown", message
        if message.get("method") == "Network.requestWillBeSent":
            assert message["params"]["request"]["url"].startswith(("file:", "data:")), message
        return message

    def send(self, method: str, **params: Any) -> Any:
        self.count += 1
        request = {"id": self.count, "method": method, "params": params}
        session = {"sessionId": self.session} if self.session else {}
        self.requests.write(json.dumps(request | session).encode() + b"\0")
        self.requests.flush()
        while (message := self.receive()).get("id") != self.count:
            pass
        return message.get("result", message)

    def attempt(self, script: str) -> Any:
        return self.send(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )

    def run(self, script: str) -> Any:
        reply = self.attempt(script)
        assert "result" in reply and "exceptionDetails" not in reply, (script, reply)
        return reply["result"].get("value")

    def wait(self, condition: str) -> None:
        """Waits for a condition, through any reloads."""
        deadline = time.monotonic() + 120
        while self.attempt(f"Boolean({condition})").get("result", {}).get("value") is not True:
            assert time.monotonic() < deadline, f"never true: {condition}"
            time.sleep(0.05)

    def open(self, page: Path) -> None:
        self.send("Page.navigate", url=page.resolve().as_uri())
        self.wait(f"location.pathname.endsWith({json.dumps(page.name)}) && panes.length")

    def click(self, element: str) -> None:
        """Clicks near the left of the element that a script gives."""
        box = self.run(f"({element}).getBoundingClientRect().toJSON()")
        place = {"x": box["x"] + min(60, box["width"] / 2), "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def press(self, *keys: str) -> None:
        for key in keys:
            text = {"text": key} if len(key) == 1 else {}
            self.send("Input.dispatchKeyEvent", type="keyDown", key=key, **text)
            self.send("Input.dispatchKeyEvent", type="keyUp", key=key)

    def choose(self, select: str, value: str) -> None:
        self.run(f"""{{ const select = {select}; select.value = {json.dumps(value)};
            if (select.selectedIndex < 0) throw Error('no such option');
            select.dispatchEvent(new Event('change')); }}""")

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.send("Page.captureScreenshot")["data"]))

    def close(self) -> None:
        self.requests.close()
        self.process.terminate()
        self.process.wait()
        self.profile.cleanup()
