import csv
import io

from sample_data.conversation import Conversation
from sample_data.messages import assistant, user
from sample_data.writing import write_memory
from tests.support.commands import answer, run


def test_ledger_usage_and_csv_all_count_valid_usage_in_an_invalid_message(tmp_path):
    spoilt = assistant("a", tokens=(100, 7)) | {"content": [{"type": "hologram"}]}
    rows = [
        user("Go"),
        spoilt,
        assistant("a") | {"content": 5},
        assistant("b", tokens=(20, 3)),
    ]
    store = write_memory(tmp_path / "m.sqlite", [Conversation("c", rows)])
    ledger = answer("ledger", "c", "--db", store)
    assert ledger["totals"] == answer("usage", "--db", store)["totals"]
    assert [ledger["totals"][key] for key in ("responses", "withoutUsage", "totalTokens")] == [3, 1, 130]
    assert ledger["responses"][0]["preview"].startswith("Invalid message")
    assert ledger["responses"][0]["generation"]["usage"]["totalTokens"] == 107
    exported = csv.DictReader(io.StringIO(run("export", "--db", store, "--format", "csv").stdout))
    assert [row["totalTokens"] for row in exported] == ["107", "", "23"]
