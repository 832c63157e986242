"""Drives a program in tmux, and paints its screen as an image."""

import re
import subprocess
import time
import unicodedata
import uuid
from dataclasses import dataclass, replace
from typing import Self

from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]
DARK: tuple[Colour, Colour] = ((216, 222, 233), (22, 25, 31))
LIGHT: tuple[Colour, Colour] = ((30, 33, 39), (255, 255, 255))
CELL_WIDTH, CELL_HEIGHT, FONT_SIZE, MARGIN = 12, 24, 20, 14


@dataclass(frozen=True)
class Pen:
    colour: Colour | None = None
    bold: bool = False
    dim: bool = False
    reverse: bool = False


class Terminal:
    """A tmux server of its own, which ends with the `with` block."""

    def __init__(self, command: str, columns: int, rows: int) -> None:
        self.socket, self.columns, self.rows = f"bringup-{uuid.uuid4().hex}", columns, rows
        self.tmux("-f", "/dev/null", "new-session", "-d", "-x", str(columns), "-y", str(rows), command)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        subprocess.run(["tmux", "-L", self.socket, "kill-server"], capture_output=True, check=False)

    def tmux(self, *arguments: str) -> str:
        command = ["tmux", "-u", "-L", self.socket, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def text(self) -> str:
        return self.tmux("capture-pane", "-p")

    def press(self, *keys: str) -> None:
        for key in keys:
            self.tmux("send-keys", "--", key)
            time.sleep(0.1)

    def wait_for(self, words: str) -> None:
        deadline = time.monotonic() + 20
        while words not in self.text():
            if time.monotonic() > deadline:
                raise TimeoutError(f"{words!r} is not on the screen:\n{self.text()}")
            time.sleep(0.02)

    def picture(self, theme: tuple[Colour, Colour] = DARK) -> Image.Image:
        return paint(self.tmux("capture-pane", "-p", "-e", "-N"), self.columns, self.rows, theme)


def indexed(number: int) -> Colour:
    """A colour of the 6x6x6 cube, the only ones that bringup uses."""
    red, green, blue = ((0, 95, 135, 175, 215, 255)[(number - 16) // step % 6] for step in (36, 6, 1))
    return red, green, blue


def restyle(pen: Pen, codes: list[int]) -> Pen:
    while codes:
        match codes:
            case [38, 5, number, *codes]:
                pen = replace(pen, colour=indexed(number))
            case [code, *codes]:
                pen = {
                    0: Pen(),
                    1: replace(pen, bold=True),
                    2: replace(pen, dim=True),
                    7: replace(pen, reverse=True),
                    22: replace(pen, bold=False, dim=False),
                    27: replace(pen, reverse=False),
                    39: replace(pen, colour=None),
                }.get(code, pen)
    return pen


def blend(front: Colour, back: Colour, share: float) -> Colour:
    red, green, blue = (round(a * share + b * (1 - share)) for a, b in zip(front, back))
    return red, green, blue


def paint(capture: str, columns: int, rows: int, theme: tuple[Colour, Colour]) -> Image.Image:
    image = Image.new("RGB", (columns * CELL_WIDTH + 2 * MARGIN, rows * CELL_HEIGHT + 2 * MARGIN), theme[1])
    canvas, pen = ImageDraw.Draw(image), Pen()
    fonts = [ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", FONT_SIZE) for weight in ("", "-Bold")]
    for row, line in enumerate(capture.splitlines()):
        x, y = MARGIN, MARGIN + row * CELL_HEIGHT
        for codes, character in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            if not character:
                pen = restyle(pen, [int(code or 0) for code in codes.split(";")])
                continue
            front, back = blend(pen.colour or theme[0], theme[1], 0.6 if pen.dim else 1), theme[1]
            front, back = (back, front) if pen.reverse else (front, back)
            canvas.rectangle((x, y, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), back)
            # Terminals fill the cell with these, which a font's glyphs do not quite.
            if shade := {"█": 1.0, "▓": 0.8, "▒": 0.55, "░": 0.28}.get(character):
                canvas.rectangle((x, y, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), blend(front, back, shade))
            else:
                canvas.text((x, y), character, front, fonts[pen.bold])
            x += CELL_WIDTH * (2 if unicodedata.east_asian_width(character) in "WF" else 1)
    return image
