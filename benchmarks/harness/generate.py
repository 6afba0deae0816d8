"""Seeded stores of many shapes, in the layout of Anvia's SQLite memory adapter."""

import base64
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from itertools import accumulate, islice, pairwise
from operator import itemgetter
from pathlib import Path
from random import Random

from sample_data.conversation import Conversation, moment
from sample_data.messages import Json, assistant, call, image, reasoning, result, tool, user
from sample_data.writing import SQLITE_ADAPTER, insert

COMMON_WORD = "order"
RARE_WORD = "zeppelin"  # in one prompt in 20,000
MODELS = ("openai/gpt-5", "openai/gpt-5-mini", "anthropic/claude-sonnet-4-5", "gemini/gemini-2.5-flash")
TOOLS = ("find_order", "search_docs", "check_stock", "list_payments")
INTERLEAVED = 2_000  # conversations whose rows are mixed in time order, as in a live store
_REAL_WORDS = f"the to and of a you is for your {COMMON_WORD} we it can please token refund café 注文 Größe"


@dataclass(frozen=True)
class Shape:
    conversations: int
    messages: int
    users: int
    newest: int = 0  # messages in the newest conversation, if that is to be a long one
    has_payloads: bool = False  # the newest conversation has a 10 MB tool result and 6 MB images


SHAPES = {
    "small": Shape(50, 1_000, 5),
    "large": Shape(50_000, 1_000_000, 5_000),
    "long": Shape(200, 14_000, 20, newest=10_000),
    "long100k": Shape(200, 104_000, 20, newest=100_000),
    "one-user": Shape(50_000, 200_000, 1),
    "many-users": Shape(100_000, 400_000, 100_000),
    "huge": Shape(500_000, 10_000_000, 50_000),
    "payloads": Shape(50, 1_000, 5, has_payloads=True),
}


class Writer:
    """Invents healthy histories. A word's frequency falls with its rank, as in real text."""

    def __init__(self, random: Random) -> None:
        self._random = random
        syllables = [consonant + vowel for consonant in "bdfghklmnprstv" for vowel in "aeiou"]
        invented = ("".join(random.choices(syllables, k=random.randint(2, 4))) for _ in range(20_000))
        words = [*_REAL_WORDS.split(), *invented]
        self._text = random.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=1_000_000)

    def words(self, most: int) -> str:
        start = self._random.randrange(len(self._text) - most)
        return " ".join(self._text[start : start + self._random.randint(most // 4 + 1, most)])

    def markdown(self) -> str:
        blocks = [f"{self.words(60).capitalize()}."]
        while self._random.random() < 0.65:
            blocks.append(self._block())
        return "\n\n".join(blocks)

    def _block(self) -> str:
        match self._random.randrange(8):
            case 0 | 1:
                return "\n".join(f"- **{self.words(2)}** {self.words(10)}" for _ in range(4))
            case 2:
                return (
                    f'```js\nconst found = await search("{self.words(4)}");\nconsole.log(found.length);\n```'
                )
            case 3:
                return "| Name | Note |\n| --- | --- |" + f"\n| {self.words(2)} | {self.words(6)} |" * 3
        return f"{self.words(70).capitalize()}."

    def history(self, size: int) -> Iterator[Json]:
        random, model, written = self._random, self._random.choice(MODELS), 0
        while written < size:
            rounds = min(random.choice((0, 0, 0, 1, 1, 2)), max(0, size - written - 2) // 2)
            yield user(f"{self.words(30).capitalize()}{f' {RARE_WORD}' * (random.random() < 5e-5)}?")
            for _ in range(rounds):
                key, name = f"call_{random.getrandbits(48):012x}", random.choice(TOOLS)
                yield self._reply(call(key, name, {"query": self.words(4)}), model, written)
                hits = [{"id": random.randrange(10**6), "text": self.words(20)} for _ in range(4)]
                yield tool(result(key, name, {"hits": hits}))
            written += 2 + 2 * rounds
            if written <= size:
                yield self._reply(self.markdown(), model, written)

    def _reply(self, part: Json | str, model: str, position: int) -> Json:
        random = self._random
        parts = [reasoning(self.words(50)), part] if random.random() < 0.15 else [part]
        read = min(900 + 140 * position, 150_000) + random.randrange(100)
        tokens = (read, random.randint(20, 600)) if random.random() < 0.95 else None
        return assistant(*parts, tokens=tokens, model=model, cached=random.choice((0, read // 2)))

    def payloads(self) -> list[Json]:
        photos = (base64.b64encode(self._random.randbytes(6_000_000)).decode() for _ in range(2))
        log = "\n".join(self.words(30) for _ in range(120_000))[:10_000_000]
        return [
            user("What went wrong here?", *map(image, photos)),
            assistant(call("call_log", "read_log")),
            tool(result("call_log", "read_log", log)),
            assistant(self.markdown()),
        ]


def conversations(shape: Shape) -> Iterator[Conversation]:
    """Oldest first."""
    random = Random(0)
    writer = Writer(random)
    sizes = _sizes(random, shape.messages - shape.newest, shape.conversations - bool(shape.newest))
    sizes += [shape.newest] * bool(shape.newest)
    owners = list(range(shape.users))
    owners += random.choices(owners, [1 / (n + 1) for n in owners], k=shape.conversations - shape.users)
    random.shuffle(owners)
    for number, (size, owner) in enumerate(zip(sizes, owners, strict=True)):
        history, is_newest = list(writer.history(size)), number == shape.conversations - 1
        if is_newest and shape.has_payloads:
            history += writer.payloads()
        yield Conversation(
            f"thread-{number:06}",
            history,
            user_id=f"user-{owner:05}",
            metadata={"tenantId": f"tenant-{owner % 30}"},
            at=moment(minutes=number - shape.conversations, days=is_newest),
            pace=timedelta(seconds=random.uniform(2, min(120, 80_000 / size + 2))),
        )


def _sizes(random: Random, total: int, count: int) -> list[int]:
    """`count` uneven sizes, each at least 2, that add up to `total`."""
    marks = [0.0, *accumulate(random.expovariate(1) for _ in range(count))]
    scaled = [round(mark / marks[-1] * (total - 2 * count)) for mark in marks]
    return [2 + end - start for start, end in pairwise(scaled)]


def generate(path: Path, shape: Shape) -> None:
    layout, source = SQLITE_ADAPTER, conversations(shape)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000")
        db.executescript(";".join(layout.schema()))
        while batch := [layout.rows(conversation) for conversation in islice(source, INTERLEAVED)]:
            insert(db, layout.tables[0], [row for rows in batch for row in rows.sessions])
            messages = (row for rows in batch for row in rows.messages)
            insert(db, layout.tables[1], sorted(messages, key=itemgetter(-1)))
