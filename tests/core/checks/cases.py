"""Variants of every fault, each beside the healthy conversations that look like it."""

# ruff: noqa: E501 (tables, one case a line)

from dataclasses import dataclass, replace

from sample_data.conversation import Conversation, Failure, Row, moment
from sample_data.messages import (
    answer,
    approval,
    assistant,
    call,
    checkpoint,
    denial,
    file,
    image,
    in_dialect_a,
    reasoning,
    result,
    summary,
    system,
    tool,
    user,
)

MB = 1024 * 1024
HI = user("Hi"), assistant("Hello.")


@dataclass
class Case:
    conversation: Conversation
    expected: list[tuple[str, int | None]]

    def in_dialect_a(self):
        """None for what only 1.x can store."""
        old = self.conversation
        try:
            rows = [
                replace(row, message=_in_a(row.message)) if isinstance(row, Row) else _in_a(row)
                for row in old.messages
            ]
            failures = [replace(one, messages=list(map(_in_a, one.messages))) for one in old.failures]
        except ValueError:
            return None
        return Case(replace(old, messages=rows, failures=failures), self.expected)


def _in_a(message):
    if isinstance(message, str):
        return message
    if "'type': 'content'" in str(message["content"]):
        raise ValueError("the builders do not translate such a result")
    return in_dialect_a(message)


def case(name, *messages, finds="", **options):
    """`finds` is like "orphan-result@2 lost-input"."""
    found = [one.partition("@") for one in finds.split()]
    expected = [(rule, int(position) if position else None) for rule, _, position in found]
    return Case(Conversation(name, messages, user_id="u_1", **options), expected)


def asks(*ids):
    return assistant(*(call(id, "lookup") for id in ids))


def gives(*ids, value="done"):
    return tool(*(result(id, "lookup", value) for id in ids))


def shows(id, *items):
    return tool(result(id, "lookup", "") | {"output": {"type": "content", "value": list(items)}})


def run(id, *messages):
    return [Row(message, run_id=id) for message in messages]


def base64(size):
    return "AAAA" * (size // 3)


def failing(*errors, prompt=HI[0], **options):
    return [
        Failure({"name": "Error", "message": one} if isinstance(one, str) else one, [prompt], **options)
        for one in errors
    ]


# fmt: off
CALLS = [
    case("then a prompt", user("Go"), asks("a"), user("Well?"), finds="unanswered-call@1"),
    case("then a reply", user("Go"), asks("a"), assistant("Done."), finds="unanswered-call@1"),
    case("one of two answered", user("Go"), asks("a", "b"), gives("b"), assistant("So."), finds="unanswered-call@1"),
    case("three in one message", user("Go"), asks("a", "b", "c"), user("?"), finds="unanswered-call@1"),
    case("approved, never run", user("Go"), asks("a"), tool(approval("a", "lookup")), user("?"), finds="unanswered-call@1"),
    case("the later twin is answered", user("Go"), asks("a"), user("Again"), asks("a"), gives("a"),
         finds="unanswered-call@1 duplicate-call-id@3"),
    case("running", user("Go"), asks("a")),
    case("half done", user("Go"), asks("a", "b"), gives("a")),
    case("approved and running", user("Go"), asks("a"), tool(approval("a", "lookup"))),
    case("running, then a system note", user("Go"), asks("a"), system("Note")),
    case("approved", user("Go"), asks("a"), tool(approval("a", "lookup")), gives("a"), assistant("Done.")),
    case("denied", user("Go"), asks("a"), tool(approval("a", "lookup", False)), tool(denial("a", "lookup")), *HI),
    case("asked", user("Go"), asks("a"), tool(answer("a", "lookup", size="L")), gives("a"), assistant("L.")),
    case("results in two messages", user("Go"), asks("a", "b"), gives("b"), gives("a"), assistant("Done.")),
    case("a system note between", user("Go"), asks("a"), system("Note"), gives("a"), assistant("Done.")),
    case("no call", user("Go"), gives("a"), finds="orphan-result@1"),
    case("answered twice", user("Go"), asks("a"), gives("a"), gives("a"), finds="duplicate-result@3"),
    case("result first", user("Go"), gives("a"), asks("a"), finds="orphan-result@1"),
    case("call deleted", Row(summary("S", 2), position=1), gives("a"), assistant("So."), finds="orphan-result@2"),
    case("a prompt between", user("Go"), asks("a"), user("Hurry"), gives("a"), finds="displaced-result@3"),
    case("a call between", user("Go"), asks("a"), asks("b"), gives("a", "b"), finds="displaced-result@3"),
    case("twins", user("Go"), asks("a", "a"), gives("a", "a"), finds="duplicate-call-id@1"),
    case("an id used again", user("Go"), asks("a"), gives("a"), asks("a"), gives("a"), finds="duplicate-call-id@3"),
]

CONTENT = [
    case("no parts", user(), finds="empty-content@0"),
    case("empty string", user(""), finds="empty-content@0"),
    case("blank parts", user("Hi"), assistant(" ", "\n\u00a0"), finds="empty-content@1"),
    case("blank beside a call", user("Hi"), assistant("", call("a", "lookup"))),
    case("blank beside an image", user("", image("AAAA"))),
    case("reasoning alone", user("Hi"), assistant(reasoning("Hmm")), user("?"), assistant(reasoning(""))),
    case("empty system and tool messages", system(""), user("Hi"), tool()),
    case("an empty result", user("Go"), asks("a"), gives("a", value="")),
    case("unknown role", '{"role":"developer","content":"x"}', finds="invalid-row@0"),
    case("unknown part", '{"role":"user","content":[{"type":"audio"}]}', finds="invalid-row@0"),
    case("no content", '{"role":"user"}', finds="invalid-row@0"),
    case("an array", "[]", finds="invalid-row@0"),
    case("metadata that 1.x rejects", '{"role":"user","content":"Hi","metadata":5}', finds="invalid-row@0"),
    case("metadata that 0.x takes", '{"role":"user","content":[{"type":"text","text":"Hi"}],"metadata":5}'),
    case("a key that 1.x rejects", '{"role":"user","content":"Hi","name":"Bo"}', finds="invalid-row@0"),
    case("a key that 0.x lets pass", '{"role":"user","content":[{"type":"text","text":"Hi"}],"name":"Bo"}'),
    case("extra metadata", user("Hi") | {"metadata": {"app": {"any": [1]}}}, assistant("Yo") | {"id": "m1"}),
    case("stranded", user("Hi"), assistant(reasoning("Hmm", "rs_1")), finds="stranded-reasoning@1"),
    case("reasoning last", user("Hi"), assistant("So.", reasoning("", "rs_1")), finds="stranded-reasoning@1"),
    case("reasoning before text", user("Hi"), assistant(reasoning("A", "rs_1"), reasoning("B", "rs_2"), "So.")),
    case("reasoning before a call", user("Hi"), assistant(reasoning("A", "rs_1"), call("a", "lookup"))),
    case("spelled out", user("\\ud83d and \\u0000 😀"), assistant(call("a", "f", {"code": "\\ud83d \\u0000"}))),
]

RUNS = [
    case("three again", *run("r1", *HI), *run("r2", user("Plan"), assistant("Ok.")),
         *run("r3", *HI, user("Plan")), finds="resaved-history@4"),
    case("again, as other content shapes", *run("r1", *HI), *run("r2", user("Plan")),
         *run("r3", user({"type": "text", "text": "Hi"}), assistant("Hello.", tokens=(1, 1)), user("Plan")),
         finds="resaved-history@3"),
    case("again, each under a new run", *HI, user("Plan"), assistant("Ok."), *HI, user("Plan"), assistant("Ok."),
         finds="resaved-history@4"),
    case("again, with tools", *run("r1", user("Go"), asks("a"), gives("a")), *run("r2", user("Go"), asks("a"), gives("a")),
         finds="resaved-history@3 duplicate-call-id@4"),
    case("two again", *HI, user("Plan"), assistant("Ok."), *HI, user("Bye")),
    case("yes to the same question", *[user("yes"), assistant("Go on?")] * 5),
    case("the same job, done anew", user("Go"), asks("a"), gives("a"), assistant("Ok."),
         user("Go"), asks("b"), gives("b"), assistant("Ok.")),
    case("again in one run", *run("r1", *HI, user("Plan"), *HI, user("Plan"))),
    case("two at once", *run("a", user("1")), *run("b", user("2")), *run("a", assistant("1.")),
         *run("b", assistant("2.")), finds="interleaved-runs@2"),
    case("two between", *run("a", user("1")), *run("b", user("2")), *run("c", user("3")), *run("a", assistant("1.")),
         finds="interleaved-runs@3"),
    case("a summary's run", *run("b", summary("S", 4)), *run("a", *HI), *run("b", user("2"))),
    case("a summary within a run", *run("a", user("Hi")), *run("compaction", summary("S", 4)), *run("a", assistant("Yo"))),
]

LOST = user("My order is A-77120")
FAILURES = [
    case("twice", *HI, failures=failing("400 bad", "400 bad"), finds="stuck-conversation"),
    case("never answered", user("Hi"), failures=failing("boom", "boom"), finds="stuck-conversation"),
    case("an outage between", *HI, failures=failing("400 bad", "503 down", "400 bad"), finds="stuck-conversation"),
    case("request ids differ", *HI, failures=failing("400 bad (req_01Ab)", "400 bad (req_02Cd)"), finds="stuck-conversation"),
    case("ever longer", *HI, failures=failing("too long: 201,001 tokens", "too long: 201,950 tokens"), finds="stuck-conversation"),
    case("a 400 that says 503", *HI, failures=failing(*["400 messages.503: over 500 tokens"] * 2), finds="stuck-conversation"),
    case("a number that is no status", *HI, failures=failing(*["messages.502.content is empty"] * 2), finds="stuck-conversation"),
    case("a 400 that says to retry", *HI, failures=failing(*["400 Bad input. Try again later."] * 2), finds="stuck-conversation"),
    case("no status, and no outage", *HI, failures=failing(*["The tool is unavailable: fix it and try again"] * 2), finds="stuck-conversation"),
    case("objects thrown", *HI, failures=failing(*[{"code": "E_HISTORY"}] * 2), finds="stuck-conversation"),
    case("strings thrown", *HI, failures=[Failure('"boom"'), Failure('"boom"')], finds="stuck-conversation"),
    case("once", *HI, failures=failing("400 bad")),
    case("different errors", *HI, failures=failing("400 bad", "401 bad", "tool 1 broke", "tool 2 broke")),
    case("a later success", *HI, failures=failing("400 bad", "400 bad", at=moment(seconds=0.5))),
    case("a success between", *HI, failures=[*failing("400 bad", at=moment(seconds=0.5)), *failing("400 bad")]),
    case("before the summary", summary("S", 9), user("Hi"), failures=failing("400 bad", "400 bad", at=moment(days=-1))),
    *(
        case(f"passing {number}", *HI, failures=failing(error, error))
        for number, error in enumerate([
            "429 Too Many Requests: retry in 20 s", "500 oops", "529 overloaded_error", "Overloaded",
            "Request failed with status code 502", "Rate limit reached for gpt-5", "upstream answered 503",
            {"name": "RateLimitError", "message": "slow down"}, {"status": 503, "message": "try later"},
            {"error": {"code": 429, "status": "RESOURCE_EXHAUSTED"}}, "[504] Deadline", "HTTP 500",
            "The server had an error while processing your request. Sorry about that!",
            "An error occurred while processing your request. You can retry your request.",
            "An internal error has occurred.", "Resource has been exhausted (e.g. check quota).",
            "The service is currently unavailable.", "14 UNAVAILABLE: no connection", "DEADLINE_EXCEEDED",
            "This model is experiencing high demand.", "Service tier capacity exceeded for this model.",
            "Too many tokens, please wait before trying again.", "Rate exceeded", "no healthy upstream",
            {"name": "ModelNotReadyException", "message": "wait"}, "Busy. Please try again in 20s.",
        ])
    ),
    case("lost", *HI, failures=failing("503", prompt=LOST), finds="lost-input"),
    case("lost, and nothing stored", failures=failing("503", prompt=LOST), finds="lost-input"),
    case("lost twice", *HI, failures=failing("503", "503", prompt=LOST), finds="lost-input"),
    case("lost, though a part of a word", user("yesterday"), failures=failing("503", prompt=user("yes")), finds="lost-input"),
    case("lost, though the reply has it", user("Hi"), assistant("My order is A-77120"),
         failures=failing("503", prompt=LOST), finds="lost-input"),
    case("a lost image", *HI, failures=failing("503", prompt=user(image("AAAA"))), finds="lost-input"),
    case("lost after a compaction", summary("S", 9), *HI, failures=failing("503", prompt=LOST), finds="lost-input"),
    case("saved", LOST, failures=failing("503", prompt=LOST)),
    case("a saved image", user(image(base64(9000))), failures=failing("503", prompt=user(image(base64(9000))))),
    case("sent again", user(" my order is  A-77120"), failures=failing("503", prompt=LOST, at=moment(days=-1))),
    case("sent again, with more", user("Again: my order is A-77120!"), failures=failing("503", prompt=LOST)),
    case("perhaps compacted away", summary("S", 9), *HI, failures=failing("503", prompt=LOST, at=moment(days=-1))),
    case("no messages recorded", *HI, failures=[Failure({"message": "503"})]),
    case("a resumed run", *HI, failures=failing("503", prompt=gives("a"))),
]

WINDOW = [
    case("at 90%", user("Hi"), assistant("Yo", tokens=(900, 1), window=1000), user("?"), finds="context-pressure@1"),
    case("over the top", user("Hi"), assistant("Yo", tokens=(1200, 1), window=1000), finds="context-pressure@1"),
    case("just under", user("Hi"), assistant("Yo", tokens=(899, 90), window=1000)),
    case("no window", user("Hi"), assistant("Yo", tokens=(990_000, 1))),
    case("full before", user("1"), assistant("A", tokens=(950, 1), window=1000), user("2"), assistant("B", tokens=(500, 1), window=1000)),
    case("full before, unknown now", user("1"), assistant("A", tokens=(950, 1), window=1000), *HI),
]

ORDER = user("Order QF-47816 is late"), assistant("Sorry.")
CHECKPOINTS = [
    case("no such row", *HI, checkpoint=checkpoint("S", 7), finds="broken-checkpoint"),
    case("no rows", checkpoint=checkpoint("S", 0), finds="broken-checkpoint"),
    case("in a gap", user("1"), Row(user("2"), position=5), checkpoint=checkpoint("S", 3), finds="broken-checkpoint"),
    case("below the first row", Row(user("1"), position=5), checkpoint=checkpoint("S", 3), finds="broken-checkpoint"),
    case("not JSON", *HI, checkpoint='{"version":1,', finds="broken-checkpoint"),
    case("another version", *HI, checkpoint=checkpoint("S", 1) | {"version": 2}, finds="broken-checkpoint"),
    case("an unmarked summary", *HI, checkpoint=checkpoint("S", 1) | {"summary": system("S")}, finds="broken-checkpoint"),
    case("positions from 5", Row(summary("S", 6), position=5), *HI, checkpoint=checkpoint("S", 6)),
    case("everything summarised", *HI, checkpoint=checkpoint("S", 1)),
    case("faults that were summarised", user(""), asks("a"), "{", gives("b"), *HI, checkpoint=checkpoint("S", 3)),
    case("an id from summarised rows", user("Go"), *[asks("a"), gives("a")] * 2, checkpoint=checkpoint("S", 2)),
    case("call summarised", user("Go"), asks("a"), gives("a"), checkpoint=checkpoint("S", 1), finds="orphan-result@2"),
    case("a prompt in summarised rows", user("Plan"), *HI, checkpoint=checkpoint("S", 0), failures=failing("503", prompt=user("Plan"))),
    case("an order number", *HI, *ORDER, user("So?"), checkpoint=checkpoint("An order is late.", 3), finds="compaction-loss@2"),
    case("only a longer one is kept", *ORDER, checkpoint=checkpoint("QF-478160", 1), finds="compaction-loss@0"),
    case("an address", user("Write to bo@example.com."), checkpoint=checkpoint("Has jimbo@example.com", 0), finds="compaction-loss@0"),
    case("one of two is kept", user("QF-47816, QF-11111"), checkpoint=checkpoint("QF-11111", 0), finds="compaction-loss@0"),
    case("in the summary", *ORDER, checkpoint=checkpoint("Late: qf 47816.", 1)),
    case("an address in the summary", user("Write to Bo@example.com."), checkpoint=checkpoint("<bo@example.com>", 0)),
    case("in a later argument", *ORDER, assistant(call("a", "f", {"note": "see\nQF-47816"})), checkpoint=checkpoint("S", 1)),
    case("in a later result", *ORDER, asks("a"), gives("a", value={"id": "QF-47816"}), checkpoint=checkpoint("S", 1)),
    case("not the user's", user("Hi"), assistant("Ticket T-99812 is open."), checkpoint=checkpoint("S", 1)),
    case("deleted rows", Row(summary("An order is late.", 6), position=5), *HI),
]

NOT_FOR_POSTGRES = [
    case("cut JSON", *HI, '{"role":"user","content":[{"ty', finds="invalid-row@2"),
    case("a high half", user("Great \ud83d"), finds="lone-surrogate@0"),
    case("a low half", user("Hi"), assistant("\ude00 a", "b"), finds="lone-surrogate@1"),
    case("halves the wrong way round", user("\ude00\ud83d"), finds="lone-surrogate@0"),
    case("half in an argument", user("Go"), assistant(call("a", "f", {"q": ["\ud83d"]})), finds="lone-surrogate@1"),
    case("half in a result", user("Go"), asks("a"), gives("a", value="cut \ud83d"), finds="lone-surrogate@2"),
    case("half in reasoning", user("Go"), assistant(reasoning("\ud83d"), "So."), finds="lone-surrogate@1"),
    case("half in the summary", *HI, checkpoint=checkpoint("\ud83d", 1), finds="lone-surrogate"),
    case("an escaped pair", '{"role":"user","content":"\\ud83d\\ude00"}'),
    case("NUL", user("a\0b"), finds="nul-character@0"),
    case("NUL in metadata", user("a") | {"metadata": {"note": "\0"}}, finds="nul-character@0"),
    case("NUL in a key", user("Go"), assistant(call("a", "f", {"a\0": 1})), finds="nul-character@1"),
]

PDF = file(base64(7 * MB), "application/pdf")
MEDIA = [
    case("a large image", user("See", image(base64(5 * MB + 3))), finds="oversized-media@0"),
    case("a large screenshot", user("Go"), asks("a"), shows("a", file(base64(6 * MB), "image/png")), finds="oversized-media@2"),
    case("a large screenshot of 0.x", *map(in_dialect_a, (user("Go"), asks("a"))),
         '{"role":"tool","content":[{"type":"tool_result","id":"a","content":[{"type":"image","data":"' + base64(6 * MB) + '"}]}]}',
         finds="oversized-media@2"),
    case("adding up", user("1", PDF), user("2", PDF), user("3", PDF), user("4", image("AAAA")), finds="oversized-media@2"),
    case("just under", user("See", image(base64(5 * MB)), PDF)),
    case("by URL", '{"role":"user","content":[{"type":"image","image":{"type":"url","url":"https://example.com/a"}}]}'),
]
# fmt: on


def thought(*items, text="Hmm", by="anthropic/claude-sonnet-4-5"):
    return assistant(reasoning(text) | {"details": list(items)}, "So.", tokens=(1, 1), model=by)


def png(size):
    return PNG + base64(size - 12)


PNG = "iVBORw0KGgoAAAAN"
TWO_IDS = assistant(call("fc_1", "lookup") | {"callId": "call_1"})
SIGNED = {"type": "text", "text": "Hmm", "signature": "sig"}
SIGNED_CALL = call("a", "f") | {"signature": "sig"}
# fmt: off
BY_PROVIDER = {
    "anthropic": [
        case("reasoning that is not sent", user("Hi"), assistant(reasoning("Hmm"), "So.")),
        case("only reasoning that is not sent", user("Hi"), assistant(reasoning("Hmm")), finds="empty-content@1"),
        case("one item unsigned", user("Hi"), thought(SIGNED, {"type": "text", "text": "B"}), finds="unsigned-reasoning@1"),
        case("a summary", user("Hi"), thought({"type": "summary", "text": "Hmm"}), finds="unsigned-reasoning@1"),
        case("foreign", user("Hi"), thought(SIGNED, by="gemini/gemini-3-pro"), finds="foreign-signature@1"),
        case("signed", user("Hi"), thought(SIGNED)),
        case("hosted", user("Hi"), thought(SIGNED, by="bedrock/claude-sonnet-4-5")),
        case("redacted", user("Hi"), thought({"type": "redacted", "data": "x"}, text="")),
        case("blank beside a call", user("Go"), assistant("", call("a", "f")), finds="empty-content@1"),
        case("a colon", user("Go"), asks("functions.f:0"), finds="unportable-call-id@1"),
        case("a long id", user("Go"), asks("x" * 80)),
        case("cut arguments", user("Go"), assistant(call("a", "f", '{"q": "')), finds="invalid-arguments@1"),
        case("a long name", user("Go"), assistant(call("a", "n" * 201)), finds="invalid-tool-name@1"),
        case("an empty error", user("Go"), asks("a"), tool(result("a", "f", "", error=True)), finds="empty-error-result@2"),
        case("an empty refusal", user("Go"), asks("a"), tool(denial("a", "f", "")), finds="empty-error-result@2"),
        case("a refusal without a reason", user("Go"), asks("a"), tool(denial("a", "f"))),
        case("the result lacks callId", user("Go"), TWO_IDS, gives("fc_1"), finds="mismatched-call-id@2"),
        case("the result has only callId", user("Go"), TWO_IDS, gives("call_1"), *HI),
        case("two calls, then both results", user("Go"), asks("a"), asks("b"), gives("a", "b")),
        case("a PNG", user(image(PNG))),
        case("a PNG as a JPEG", user(image(PNG, "image/jpeg")), finds="wrong-media-type@0"),
        case("a shed PNG as a JPEG", user(image(png(MB), "image/jpeg")), finds="wrong-media-type@0"),
        case("no image at all", user(image("AAAA")), finds="wrong-media-type@0"),
        case("a PDF", user(file("JVBE", "application/pdf"))),
        case("a CSV", user(file("YSxi", "text/csv")), finds="unsendable-attachment@0"),
        case("an image in a reply", user("Go"), assistant(image(PNG)), finds="unsendable-attachment@1"),
    ],
    "gemini": [
        case("unsigned", user("Go"), asks("a"), gives("a"), finds="unsigned-call@1"),
        case("second step", user("Go"), assistant(SIGNED_CALL), gives("a"), asks("b"), finds="unsigned-call@3"),
        case("only the first is signed", user("Go"), assistant(SIGNED_CALL, call("b", "f"))),
        case("an earlier turn", user("Go"), asks("a"), gives("a"), assistant("Ok."), *HI),
        case("its own ids", user("Go"), asks("gemini-tool-0"), gives("gemini-tool-0"), user("More"),
             asks("gemini-tool-0"), gives("gemini-tool-0"), *HI),
        case("other ids", user("Go"), asks("a"), gives("b"), *HI),
        case("opens with a call", system("Be kind"), asks("a"), gives("a"), *HI, finds="opening-call@1"),
        case("opens with a reply", assistant("Welcome."), user("Go"), asks("a"), gives("a"), *HI),
        case("no parts", user("Hi"), assistant(), *HI),
        case("a CSV", user(file("YSxi", "text/csv"))),
    ],
    "openai": [
        case("65", user("Go"), asks("fc" + "x" * 63), finds="unportable-call-id@1"),
        case("64", user("Go"), asks("fc" + "x" * 62)),
        case("another provider's id", user("Go"), asks("toolu_1"), finds="foreign-item-id@1"),
        case("a space", user("Go"), assistant(call("fc_1", "find order")), finds="invalid-tool-name@1"),
        case("blank", user(" "), assistant(), user("Hi"), assistant("")),
        case("no media type", user({"type": "image", "image": {"type": "data", "data": PNG}}), finds="unsendable-attachment@0"),
        case("a CSV from a tool", user("Go"), asks("fc_1"), shows("fc_1", file("YSxi", "text/csv")), finds="unsendable-attachment@2"),
    ],
    "openai-chat": [
        case("40", user("Go"), asks("x" * 40)),
        case("65", user("Go"), asks("x" * 65), finds="unportable-call-id@1"),
        case("two calls, then both results", user("Go"), asks("a"), asks("b"), gives("a", "b"), finds="displaced-result@3"),
        case("a PDF", user(file("JVBE", "application/pdf")), finds="unsendable-attachment@0"),
        case("a CSV from a tool", user("Go"), asks("a"), shows("a", file("YSxi", "text/csv"))),
    ],
    "mistral": [
        case("underscore", user("Go"), asks("call_1234"), finds="unportable-call-id@1"),
        case("ten", user("Go"), asks("abcde12345"), finds="unportable-call-id@1"),
        case("nine", user("Go"), asks("abcDE1234")),
    ],
}
# fmt: on
