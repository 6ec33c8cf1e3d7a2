"""Where SQLite keeps a table's rows, and ways to damage a file there."""

import random
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

SIZE = 4096


@dataclass
class Leaf:
    number: int
    ids: list[int]


def _query(path: Path, sql: str) -> list[tuple[int, ...]]:
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
        return db.execute(sql).fetchall()


def root(path: Path, table: str) -> int:
    return _query(path, f"SELECT rootpage FROM sqlite_master WHERE name = '{table}'")[0][0]


def of_type(path: Path, table: str, kind: str) -> list[tuple[int, ...]]:
    """The number and the count of cells of each such page, in the table's order."""
    where = f"name = '{table}' AND pagetype = '{kind}'"
    return _query(path, f"SELECT pageno, ncell FROM dbstat WHERE {where} ORDER BY path")


def leaves(path: Path, table: str) -> list[Leaf]:
    ids = (row[0] for row in _query(path, f"SELECT id FROM {table} ORDER BY id"))
    return [
        Leaf(number, [next(ids) for _ in range(cells)])
        for number, cells in of_type(path, table, "leaf")
    ]


def read(path: Path, number: int) -> bytes:
    with path.open("rb") as file:
        file.seek((number - 1) * SIZE)
        return file.read(SIZE)


def write(path: Path, number: int, content: bytes = b"\xa5" * SIZE, at: int = 0) -> None:
    with path.open("r+b") as file:
        file.seek((number - 1) * SIZE + at)
        file.write(content)


def cell_at(page: bytes, index: int, header: int = 0) -> int:
    pointer = header + (12 if page[header] in (2, 5) else 8) + 2 * index
    return int.from_bytes(page[pointer : pointer + 2], "big")


def redirect(path: Path, number: int, target: int) -> None:
    """Makes every child of an interior page the same page."""
    page, header = read(path, number), 100 if number == 1 else 0
    count = int.from_bytes(page[header + 3 : header + 5], "big")
    for at in (header + 8, *(cell_at(page, index, header) for index in range(count))):
        write(path, number, target.to_bytes(4, "big"), at)


def maze(path: Path, numbers: list[int]) -> None:
    """Gives each page the first one's keys, and the next for every child: a huge false tree."""
    first = read(path, numbers[0])
    if numbers[0] == 1:
        count = int.from_bytes(first[103:105], "big")
        first = first[100 : 112 + 2 * count] + bytes(100) + first[112 + 2 * count :]
    for number in numbers[1:-1]:
        write(path, number, first)
    for number, target in zip(numbers, numbers[1:]):
        redirect(path, number, target)


def mangle(sound: bytes, dice: random.Random) -> bytes:
    """A few wrong bytes, mostly where the structure is; or wrong pages; or a cut."""
    data = bytearray(sound)
    pages = len(data) // SIZE
    interior = [at for at in range(0, len(data), SIZE) if data[at] == 5] or [0]
    for _ in range(dice.choice((1, 3, 10, 40))):
        page = dice.choice((dice.choice(interior), *dice.choices(range(0, len(data), SIZE), k=3)))
        how = dice.randrange(10)
        if how == 0:
            other = dice.randrange(pages) * SIZE
            data[page : page + SIZE] = data[other : other + SIZE]
        else:
            near = (dice.randrange(128), SIZE - 1 - dice.randrange(128), dice.randrange(SIZE))
            data[page + near[how % 3]] = dice.choice((0, 1, 0x7F, 0xFF, dice.randrange(256)))
    return bytes(data[: dice.randrange(len(data))] if dice.random() < 0.15 else data)
