"""Conversations in which nothing is wrong."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from sample_data.conversation import Conversation, Failure, Row
from sample_data.messages import approval, assistant, image, reasoning, summary, tool, user
from sample_data.shop.script import FLASH, GPT, MINI, SONNET, Meter, Use, chat, december, turn

CRACKED_CARAFE = (
    "iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAMAAABEpIrGAAAACVBMVEXw6t6Wvs0oKChCIA8TAAAAKklEQVR42mNgGDqAEQKYGJEA"
    "NgUoKrAqQFaBRQGKDYyjbhh1w6B2Ay0BANMFAfk1+TP/AAAAAElFTkSuQmCC"
)
SUPPORT = {"agentId": "support", "channel": "web"}
BILLING = {"agentId": "billing", "channel": "email"}


def conversations() -> Iterator[Conversation]:
    yield from _before_the_upgrade()
    yield from _support()
    yield from _billing()
    yield _newest()


def _newest() -> Conversation:
    return chat(
        "gift-before-christmas",
        december(18, "16:42:07"),
        Meter(SONNET),
        user("Will order QF-48213 arrive before Christmas? It's a gift."),
        turn(
            reasoning(
                "I need the order's state first.\nIf something is holding it up, look for a way round."
            ),
            Use("find_order", {"order": "QF-48213"}, {"status": "held", "waitingFor": "Ember kettle, sage"}),
        ),
        assistant("Not as it stands: the **sage** Ember kettle is out of stock until 28 December."),
        user("Oh no. Is there another colour?"),
        turn(
            Use("check_stock", {"product": "ember-kettle"}, {"slate": 14, "cream": 3, "sage": 0}),
            Use("quote_delivery", {"order": "QF-48213"}, {"standard": "22 Dec", "express": "21 Dec"}),
        ),
        assistant(
            "Yes, two, and both can leave **today**:\n\n"
            "| Colour | In stock | Arrives |\n| --- | ---: | --- |\n"
            "| Slate | 14 | Tue 22 Dec |\n| Cream | 3 | Tue 22 Dec |\n\n"
            "The price and the gift wrap stay the same. Which would you like?"
        ),
        user_id="u_maya",
        metadata=SUPPORT,
    )


def _before_the_upgrade() -> Iterator[Conversation]:
    yield chat(
        "imported-ticket-1187",
        december(4, "08:15:00"),
        None,
        user("Do you ship to the Azores?"),
        assistant("We do. It takes five to eight working days, and orders over €60 ship free."),
        user_id="u_tomas",
        metadata={"channel": "email", "importedFrom": "helpdesk"},
    )
    yield chat(
        "welcome",
        december(5, "10:02:31"),
        Meter(MINI),
        user("Hi, I just signed up. I like fruity coffee and brew with a V60. I can't stand dark roasts."),
        turn(
            Use(
                "search_catalogue",
                {"flavour": "fruity", "roast": "light"},
                [
                    {"name": "Guji Highlands", "notes": "peach, jasmine"},
                    {"name": "Nyeri AA", "notes": "blackcurrant"},
                ],
            )
        ),
        assistant(
            "Welcome to Quillfern! Two light roasts suit a V60:\n\n"
            "- **Guji Highlands**: peach and jasmine, very gentle\n"
            "- **Nyeri AA**: blackcurrant, brighter and bolder\n\nI would start with the Guji."
        ),
        december(12, "09:20:44"),
        user("The Guji was lovely. How should I keep the second bag?"),
        assistant("Sealed, in a cupboard, for up to six weeks. For longer, freeze it unopened."),
        user_id="u_maya",
    )
    yield chat(
        "welcome",
        december(6, "18:47:10"),
        Meter(MINI),
        user("Hello. Do you have a decaf that works as espresso? I only drink decaf after noon."),
        assistant(
            "Yes: **Night Owl**, a sugarcane decaf from Colombia. Try 18 g in and 38 g out, in 28 seconds."
        ),
        user_id="u_lena",
    )
    yield _compacted_by_deleting()


def _compacted_by_deleting() -> Conversation:
    kept = chat(
        "sour-espresso",
        december(7, "07:58:12"),
        Meter(GPT, 1_260),
        user("Two clicks finer now. It ran for 29 seconds and tastes much sweeter."),
        assistant("That is the range we wanted. Keep the grind, and change only the yield from here."),
        user("There is still a slightly dry finish."),
        turn(
            reasoning("Sweet but drying points to slight over-extraction at the end of the shot."),
            "Stop the shot a little earlier: **36 g** out instead of 40 g.",
        ),
        user_id="u_sam",
        metadata=SUPPORT,
    )
    last = kept.records()[-1]
    text = "Sam pulls Harbour Blend on a lever machine, 18 g in and 40 g out. Shots were sour at 19 seconds."
    run_id = f"memory-compaction:{last.run_id}:1"
    row = Row(summary(text, 8), position=7, turn=0, run_id=run_id, at=december(7, "08:00:02"))
    return replace(kept, messages=[row, *kept.messages], at=december(7, "07:31:40"))


def _support() -> Iterator[Conversation]:
    yield chat(
        "cracked-carafe",
        december(10, "13:05:52"),
        Meter(SONNET),
        user("The carafe from order QF-47702 arrived like this.", image(CRACKED_CARAFE)),
        turn(
            reasoning("The crack runs the whole height of the glass. That is transit damage: replace it."),
            "I'm sorry, that crack makes it unsafe to use. I'll send another.",
            Use("send_replacement", {"order": "QF-47702", "item": "carafe-600"}, {"arrives": "14 Dec"}),
        ),
        assistant("A new carafe arrives on **14 December**. There is no need to return the broken one."),
        user_id="u_lena",
        metadata=SUPPORT,
    )
    yield chat(
        "teiki-bin",
        december(13, "02:11:09"),
        Meter(FLASH),
        user("年末は京都に帰省します。次回の定期便を1月に延期できますか?"),
        turn(Use("move_delivery", {"subscription": "SUB-3318", "to": "2027-01-08"}, {"moved": True})),
        assistant("はい、次回のお届けを **1月8日** に変更しました。良いお年をお迎えください ☕"),
        user("ありがとう!豆は挽かずに、そのままでお願いします。"),
        assistant("かしこまりました。これまでどおり、豆のままお届けします。"),
        user_id="u_keiko",
        metadata={"agentId": "support", "channel": "line", "locale": "ja-JP"},
    )
    yield chat(
        "visitor-7f3a",
        december(14, "11:26:48"),
        Meter(MINI),
        user("Is the roastery open on 24 December?"),
        assistant("Yes, from 8:00 to 13:00. We then close until 28 December."),
        metadata={"channel": "web"},
    )
    yield chat(
        "order-webhooks",
        december(15, "15:33:20"),
        Meter(GPT),
        user("How do we verify your order webhooks? Our till runs on Node."),
        turn(
            Use("search_docs", {"query": "webhook signature"}, "HMAC-SHA256 of the raw body, in X-Signature.")
        ),
        assistant(
            "## Verifying a webhook\n\n"
            "1. Read the **raw** body, before any JSON parsing.\n"
            "2. Sign it with your secret.\n"
            "3. Compare the result with the `X-Signature` header.\n\n"
            "```js\n"
            'import { createHmac, timingSafeEqual } from "node:crypto";\n\n'
            "export function isGenuine(body, signature, secret) {\n"
            '  const expected = createHmac("sha256", secret).update(body).digest();\n'
            '  const given = Buffer.from(signature, "hex");\n'
            "  return given.length === expected.length && timingSafeEqual(given, expected);\n"
            "}\n```\n\n"
            "> We retry for 24 hours, so the same event can arrive twice."
        ),
        user_id="u_idris",
        tenant="northside-cafe",
        metadata=SUPPORT,
    )
    yield _outage()


def _outage() -> Conversation:
    prompt = user("Where is parcel QF-47955? Tracking hasn't moved since Monday.")
    conversation = chat(
        "late-parcel",
        december(17, "09:12:35"),
        Meter(SONNET),
        prompt,
        december(17, "09:16:02"),
        user("Hello? Still there?"),
        turn(Use("track_parcel", {"order": "QF-47955"}, "The carrier did not answer in 10 s", error=True)),
        turn(Use("find_order", {"order": "QF-47955"}, {"status": "at depot", "eta": "18 Dec"})),
        assistant("Sorry for the wait. Your parcel is at the local depot, and is due **tomorrow**."),
        user_id="u_tomas",
        metadata=SUPPORT,
    )
    error = {"name": "ProviderError", "message": "503 The model is overloaded. Try again later."}
    run_id, at = conversation.records()[0].run_id, conversation.at + timedelta(seconds=4)
    return replace(conversation, failures=[Failure(error, [prompt], run_id=run_id, at=at)])


def _billing() -> Iterator[Conversation]:
    refund = Use("issue_refund", {"invoice": "INV-2291", "amount": 42.5}, {"refund": "RF-6604", "days": 3})
    yield chat(
        "charged-twice",
        december(16, "10:48:19"),
        Meter(GPT),
        user("I was charged twice for invoice INV-2291. Can you refund one of the payments?"),
        turn(
            Use(
                "list_payments",
                {"invoice": "INV-2291"},
                [{"amount": 42.5, "at": "14 Dec 19:02:11"}, {"amount": 42.5, "at": "14 Dec 19:02:13"}],
            )
        ),
        assistant(reasoning("Two equal payments two seconds apart: a double submit."), refund.call),
        december(16, "10:55:40"),
        tool(approval(refund.id, refund.name, reason="Duplicate confirmed")),
        tool(refund.result),
        assistant("You were, and I'm sorry. **€42.50** is on its way back to your card, within three days."),
        user_id="u_sam",
        metadata=BILLING,
    )
    yield _year_end()


def _year_end() -> Conversation:
    """The top token burner: the whole ledger is retrieved into the prompt of every turn."""
    quarters = {"Q1": (39, 11_480), "Q2": (42, 12_915), "Q3": (37, 10_660), "Q4": (44, 14_205)}
    turns = [
        turn(Use("read_statement", {"quarter": name}, {"invoices": count, "billed": euros, "paid": euros}))
        for name, (count, euros) in quarters.items()
    ]
    table = "".join(f"| {name} | {count} | €{euros:,} |\n" for name, (count, euros) in quarters.items())
    return chat(
        "year-end-statement",
        december(11, "14:20:05"),
        Meter(GPT, 61_400),
        user("Please reconcile all our 2026 invoices against what we paid."),
        *turns,
        assistant(f"Everything is paid.\n\n| Quarter | Invoices | Total |\n| --- | ---: | ---: |\n{table}"),
        user("And the total for the year?"),
        assistant("**€49,260**, over 162 invoices."),
        user("Thanks. From January, send statements monthly, as CSV."),
        turn(Use("set_statements", {"every": "month", "format": "csv"}, {"saved": True})),
        assistant("Done. The first one comes on 1 February."),
        user_id="u_lena",
        tenant="hotel-marisol",
        metadata=BILLING,
    )
