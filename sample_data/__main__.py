"""`python -m sample_data [FOLDER]` writes the sample stores, with the same rows every time."""

import sys
from pathlib import Path

from sample_data.langgraph_writing import write_threads
from sample_data.shop import coach, everyday, faults, pipelines
from sample_data.shop.sessions import sessions
from sample_data.studio_writing import write_studio
from sample_data.writing import write_memory


def write_samples(folder: Path) -> list[Path]:
    memory, studio, checkpoints = (folder / f"{name}.sqlite" for name in ("memory", "studio", "checkpoints"))
    folder.mkdir(parents=True, exist_ok=True)
    for path in (memory, studio, checkpoints):
        path.unlink(missing_ok=True)
    conversations = sorted([*everyday.conversations(), *faults.conversations()], key=lambda each: each.at)
    played = list(sessions())
    rows = [*(row for session in played for row in session.rows), *pipelines.rows()]
    return [
        write_memory(memory, conversations),
        write_studio(studio, [session.conversation for session in played], rows),
        write_threads(checkpoints, coach.threads()),
    ]


if __name__ == "__main__":
    print(*write_samples(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent), sep="\n")
