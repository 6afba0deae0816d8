"""Conversations with a fault planted in each, for Checks and Context to explain."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from sample_data.conversation import Conversation, Failure
from sample_data.messages import assistant, checkpoint, user
from sample_data.shop.everyday import SUPPORT
from sample_data.shop.script import GPT, MINI, SONNET, Meter, Use, chat, december, turn


def conversations() -> Iterator[Conversation]:
    yield _stuck_on_400()
    yield _forgotten_order_number()
    yield from _split_by_tenant()


def _stuck_on_400() -> Conversation:
    """The process died between a call and its result, so the provider refuses every later turn."""
    change = Use("change_address", {"subscription": "SUB-2740", "address": "12 Rua das Gaivotas, Porto"})
    conversation = chat(
        "change-address",
        december(18, "08:31:14"),
        Meter(SONNET),
        user("I'm moving. Please send my subscription to 12 Rua das Gaivotas, Porto."),
        turn(Use("find_subscription", {"user": "u_tomas"}, {"id": "SUB-2740", "next": "4 Jan"})),
        assistant("I'll change that now.", change.call),
        december(18, "08:34:50"),
        user("Did that work?"),
        user("I only get an error message."),
        december(18, "12:05:27"),
        user("Trying again: is my address updated?"),
        user_id="u_tomas",
        metadata=SUPPORT,
    )
    error = {"name": "ProviderError", "message": f"400 Tool call {change.id} is not followed by its result."}
    failures = [
        Failure(error, [record.message], run_id=record.run_id, at=record.at + timedelta(milliseconds=640))
        for record in conversation.records()[-3:]
        if isinstance(record.message, dict) and isinstance(record.at, datetime)
    ]
    return replace(conversation, failures=failures)


def _forgotten_order_number() -> Conversation:
    """The summary keeps the story and drops the order number."""
    return chat(
        "grinder-return",
        december(17, "19:03:41"),
        Meter(MINI),
        user("The grinder from order QF-47816 jams on every light roast."),
        assistant("Sorry about that. Does it also jam when it is empty?"),
        user("No, it spins freely then."),
        assistant("Please take out the upper burr, brush it, and try a coarser setting."),
        user("Done. It still stalls after a few beans."),
        assistant(
            "Then the motor is at fault, and the warranty covers it. Would you like a repair or a refund?"
        ),
        Meter(MINI, 1_190),
        user("How long does a repair take?"),
        assistant("About three weeks, because of the holidays."),
        user("Too long. A refund, please."),
        assistant("Of course. What is your order number?"),
        user("I gave it to you in my first message!"),
        assistant("I'm sorry, I can't see it. Could you send it once more?"),
        user_id="u_keiko",
        metadata=SUPPORT,
        checkpoint=checkpoint(
            "The customer's grinder stalls on light roasts. Cleaning did not help. "
            "It is under warranty, and a repair or a refund was offered.",
            through=5,
        ),
    )


def _split_by_tenant() -> Iterator[Conversation]:
    """The mobile app leaves the tenant out, so the same session id starts an empty history."""
    yield chat(
        "standing-order",
        december(16, "07:05:33"),
        Meter(GPT),
        user("From January we need 12 kg of Harbour Blend a week instead of 8, delivered on Tuesdays."),
        turn(
            Use("quote_wholesale", {"product": "harbour-blend", "kg": 12}, {"perKg": 19.4, "weekly": 232.8})
        ),
        assistant("At 12 kg the price drops to €19.40 a kilo, or **€232.80** a week. Shall I confirm it?"),
        user_id="u_idris",
        tenant="northside-cafe",
        metadata=SUPPORT,
    )
    yield chat(
        "standing-order",
        december(16, "07:41:58"),
        Meter(GPT),
        user("Yes, go ahead and confirm."),
        assistant("Happy to help. What would you like me to confirm?"),
        user_id="u_idris",
        metadata={"agentId": "support", "channel": "mobile"},
    )
