"""Place names beside a chart's points so that none covers another. The chart's size is an estimate, in pixels."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Side = Literal["left", "right"]
WIDTH, HEIGHT = 760, 230
LETTER, LINE, GAP, RADIUS = 6, 12, 10, 4


class Point(NamedTuple):
    name: str
    x: float  # from 0 to 1, across the chart
    y: float


class _Box(NamedTuple):
    left: float
    right: float
    middle: float

    def covers(self, other: "_Box") -> bool:
        return self.left < other.right and other.left < self.right and abs(self.middle - other.middle) < LINE


def sides(points: Sequence[Point]) -> list[Side | None]:
    """Give each name its side, the earlier points first. None where it has no room, or stands there already."""
    dots = [_Box(each.x * WIDTH - RADIUS, each.x * WIDTH + RADIUS, each.y * HEIGHT) for each in points]
    written: list[tuple[str, _Box]] = []
    found: list[Side | None] = []
    for point in points:
        x, y, length = point.x * WIDTH, point.y * HEIGHT, len(point.name) * LETTER
        boxes: dict[Side, _Box] = {
            "right": _Box(x + GAP, x + GAP + length, y),
            "left": _Box(x - GAP - length, x - GAP, y),
        }
        inside = [side for side, box in boxes.items() if box.left >= 0 and box.right <= WIDTH]
        taken = [*dots, *(box for _, box in written)]
        free = [side for side in inside if not any(map(boxes[side].covers, taken))]
        if not found:  # the first is named even in a crowd
            free += inside
        is_named = any(name == point.name and any(map(box.covers, boxes.values())) for name, box in written)
        side = free[0] if free and not is_named else None
        if side:
            written.append((point.name, boxes[side]))
        found.append(side)
    return found
