#!/usr/bin/env python3
"""Remakes every screenshot from the real binary. It needs tmux, Pillow and the DejaVu Sans Mono font."""

import argparse
import re
import shlex
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from terminal import CELL_HEIGHT, DARK, FONT_SIZE, MARGIN, Terminal

HERE = Path(__file__).resolve().parent
SMALL = (80, 24)
LOG_LINE = re.compile(r"[IWEF]\d{4} |Trace\[")


@dataclass(frozen=True)
class Shot:
    name: str
    arguments: str
    keys: tuple[str, ...]
    shows: str
    size: tuple[int, int] = (120, 36)


SHOTS = [
    Shot("overview", "job-4412", (), "Access denied", (120, 40)),
    Shot("chain", "--demo=chain", (), "Next:"),
    Shot("what-if", "slow", ("r", "x"), "WHAT IF"),
    Shot("filter", "--demo", ("2", "/", "dur>1s ns:openstack", "Enter", "S", "/", "resource:"), "secrets"),
    Shot("comparison", "slow --baseline good", (), "vs base", (120, 40)),
]
# The name of each is its caption.
USES_OF_A_LOG = [
    Shot("Open a log: bringup api.log", "api.log", (), "more phases", SMALL),
    Shot("Tail it: bringup -f api.log", "-f live/api.log", (), "following", SMALL),
    Shot("Filter it: /", "api.log", ("2", "/", "dur>1s ns:openstack", "Enter"), "filter:", SMALL),
    Shot("Jump between slow traces: n, N, S", "api.log", ("S",), "stall", SMALL),
]
SAMPLES = {"good": [], "slow": ["--slow"], "job-4412": ["--stuck"]}


def take(shot: Shot, binary: Path, folder: Path) -> Image.Image:
    command = f"cd {shlex.quote(str(folder))} && env -u NO_COLOR {shlex.quote(str(binary))} {shot.arguments}"
    with Terminal(command, *shot.size) as terminal:
        terminal.wait_for("critical path" if "api.log" not in shot.arguments else "until next phase")
        time.sleep(1)
        if shot.arguments.startswith("-f"):
            with (folder / "live/api.log").open("a") as log:
                log.write((folder / "rest.log").read_text())
            terminal.wait_for("last line")
        terminal.press(*shot.keys)
        terminal.wait_for(shot.shows)
        time.sleep(0.5)
        return terminal.picture()


def write_inputs(binary: Path, folder: Path) -> None:
    for name, flags in SAMPLES.items():
        (folder / name).write_bytes(subprocess.check_output([binary, "sample", *flags]))
    log = [line for line in (folder / "good").read_text().splitlines(keepends=True) if LOG_LINE.match(line)]
    (folder / "api.log").write_text("".join(log))
    last = next(number for number, line in enumerate(log) if "openstack/glance-api" in line)
    (folder / "live").mkdir()
    (folder / "live/api.log").write_text("".join(log[:last]))
    (folder / "rest.log").write_text(log[last])


def captioned_grid(pictures: dict[str, Image.Image]) -> Image.Image:
    """Two to a row, each below its caption."""
    width, height = next(iter(pictures.values())).size
    width, height = width + MARGIN, height + 2 * CELL_HEIGHT + MARGIN
    grid = Image.new("RGB", (2 * width + MARGIN, (len(pictures) + 1) // 2 * height), (48, 54, 66))
    font = ImageFont.truetype("DejaVuSansMono-Bold.ttf", FONT_SIZE + 4)
    for place, (caption, picture) in enumerate(pictures.items()):
        x, y = MARGIN + place % 2 * width, place // 2 * height
        ImageDraw.Draw(grid).text((x + MARGIN, y + CELL_HEIGHT // 2), caption, DARK[0], font)
        grid.paste(picture, (x, y + 2 * CELL_HEIGHT))
    return grid


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="such as target/debug/bringup")
    binary = parser.parse_args().binary.resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(binary, folder)
        for shot in SHOTS:
            take(shot, binary, folder).save(HERE / f"{shot.name}.png", optimize=True)
        uses = {shot.name: take(shot, binary, folder) for shot in USES_OF_A_LOG}
        captioned_grid(uses).save(HERE / "log.png", optimize=True)


if __name__ == "__main__":
    main()
