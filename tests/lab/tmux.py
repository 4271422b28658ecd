"""A real terminal: tmux on a socket of its own."""

import os
import re
import shlex
import subprocess
import tempfile
import time
from io import StringIO
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from tests.lab.parts import part

_COLOURS = [(40, 44, 52), (240, 113, 120), (152, 195, 121), (229, 192, 123), (97, 175, 239), (198, 120, 221)]
_COLOURS += [(86, 182, 194), (220, 223, 228)]
_DARK = TerminalTheme((24, 26, 32), (220, 223, 228), _COLOURS, [(92, 99, 112), *_COLOURS[1:]])

_ESCAPE = "\x1b[27u"  # as the kitty protocol sends it; a bare one, read together with the next key, would be Alt


class Terminal:
    """Use it as a context manager. When the command ends, the screen says `exit status N`."""

    def __init__(self, command, *, size=(80, 23), env=None):
        self.command, self.size = list(map(str, command)), size
        self.env = os.environ | {"LC_ALL": "C.UTF-8"} | (env or {})
        self.keys_pressed = 0

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()  # a socket's path has to be short
        script = f'{shlex.join(self.command)}; echo "exit status $?"; exec cat'
        columns, rows = map(str, self.size)
        settings = ("set", "-g", "status", "off", ";", "set", "-s", "escape-time", "0", ";")
        self.tmux("start-server", ";", *settings, "new-session", "-d", "-x", columns, "-y", rows, "sh", "-c", script)
        return self

    def __exit__(self, *_):
        self.hang_up()
        self._folder.cleanup()

    def tmux(self, *arguments, check=True):
        command = [part("tmux"), "-u", "-f", os.devnull, "-S", f"{self._folder.name}/socket", *arguments]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", env=self.env, check=check)
        return done.stdout

    def hang_up(self):
        self.tmux("kill-server", check=False)

    def press(self, *keys):
        """Keys by tmux's names: Enter, Escape, Down, C-c, q."""
        self.keys_pressed += len(keys)
        if keys:
            self.tmux("send-keys", *(_ESCAPE if key == "Escape" else key for key in keys))

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)
        self.keys_pressed += len(text)

    def resize(self, columns, rows):
        self.size = columns, rows
        self.tmux("resize-window", "-x", str(columns), "-y", str(rows))

    def text(self, *, styled=False):
        return self.tmux("capture-pane", "-p", *(("-e", "-N") if styled else ()))

    def wait_for(self, *texts, without=(), seconds=120):
        """The screen, once it shows all of the texts, however they are wrapped."""
        deadline = time.monotonic() + seconds
        while True:
            screen = self.text()
            if all(text in screen or text in unwrapped(screen) for text in texts) and not any(
                text in screen for text in without
            ):
                return screen
            assert "itself failed" not in screen or "itself failed" in " ".join(texts), screen
            has_ended = re.search(r"^exit status \d+$", screen, re.MULTILINE)
            assert time.monotonic() < deadline and not has_ended, f"no {texts} on:\n{screen}"
            time.sleep(0.15)

    def walk(self, *steps):
        """Each step is keys, then the texts to wait for."""
        for keys, *texts in steps:
            self.press(*keys.split())
            screen = self.wait_for(*texts)
        return screen

    def settle(self):
        """The screen, once it has stood still for a moment."""
        before = None
        while (screen := self.text()) != before:
            before = screen
            time.sleep(0.2)
        return screen

    def picture(self, path):
        """Save the screen as SVG, or through rsvg-convert as PNG."""
        if Path(path).suffix == ".svg":
            Path(path).write_text(self.svg(), "utf-8")
        else:
            subprocess.run(["rsvg-convert", "-o", str(path)], input=self.svg().encode(), check=True)

    def svg(self, title="shiftwright"):
        console = Console(record=True, width=self.size[0], file=StringIO(), color_system="truecolor")
        console.print(Text.from_ansi(self.text(styled=True).removesuffix("\n")), no_wrap=True, crop=True)
        drawn = console.export_svg(title=title, theme=_DARK, font_aspect_ratio=0.602)
        local = drawn[: drawn.index("@font-face")] + drawn[drawn.index(".terminal-", drawn.rindex("@font-face")) :]
        local = local.replace("Fira Code", "DejaVu Sans Mono").replace("<svg ", '<svg xml:space="preserve" ', 1)
        return _lean(local)


def _lean(svg):
    """Without what draws nothing: blank text, the clipping of each line, and the random part of the class names."""
    svg = re.sub(r'<text [^>]*>(?:&#160;|\s)*</text>| clip-path="[^"]*-line-\d+\)"', "", svg)
    svg = re.sub(r'<clipPath id="[^"]*-line-\d+">.*?</clipPath>\s*', "", svg, flags=re.DOTALL)
    return re.sub(r"terminal-\d+-", "t-", svg).replace("&#160;", "\xa0")


def unwrapped(screen):
    """The words of a screen in one line, without the frames."""
    return " ".join(screen.replace("│", " ").replace("|", " ").split())
