"""The shop's brewing coach, which another team built on LangGraph."""

from collections.abc import Iterator
from datetime import timedelta

from sample_data.langgraph_writing import Saver, ThreadWriter, ai, human, removal, summary, tool
from sample_data.shop.script import december


def threads() -> Iterator[ThreadWriter]:
    yield _summarised()
    yield _forked()


def _summarised() -> ThreadWriter:
    """The summary removes the first exchange from the state, and with it the dose."""
    thread = ThreadWriter(Saver(), "cold-brew", "u_noor", december(15, "18:20:05"))
    recipe = {"id": "call_recipe_1", "name": "find_recipe", "args": {"method": "cold brew", "litres": 1}}
    thread.prompt(human("cold-1", "How do I make a litre of cold brew? I only have a French press."))
    thread.step(ai("cold-2", "", [recipe], tokens=(412, 24)))
    thread.step(tool("cold-3", recipe, '{"grams": 80, "grind": "coarse", "hours": 16}'))
    thread.step(ai("cold-4", "Steep 80 g, coarsely ground, for 16 hours in the fridge.", tokens=(468, 19)))
    thread.remember("memories.u_noor", "equipment", {"text": "Brews with a French press."})
    thread.now += timedelta(hours=17)
    prompt = human("cold-5", "It came out a little bitter. What should I change?")
    thread.prompt(prompt)
    kept = [summary("cold-6", "The customer makes cold brew in a French press."), prompt]
    thread.step(removal(), *kept, leaves=kept)
    thread.step(ai("cold-7", "Keep the dose, and stop after 12 hours.", tokens=(431, 12)))
    return thread


def _forked() -> ThreadWriter:
    """The customer edits the second prompt, so its first answer is left on a fork."""
    thread = ThreadWriter(Saver(), "milk-foam", "u_noor", december(14, "07:48:30"))
    thread.prompt(human("foam-1", "Can I foam milk without a steam wand?"))
    thread.step(ai("foam-2", "Yes. Warm it to 60 °C and pump it in your French press.", tokens=(405, 18)))
    before_the_edit = thread.head
    for number, (milk, advice) in enumerate(
        [("almond", "It works, but the foam is thin."), ("oat", "Yes, best with a barista blend.")]
    ):
        thread.head, thread.now = before_the_edit, thread.now + timedelta(minutes=1)
        thread.prompt(human(f"foam-prompt-{number}", f"Does that work with {milk} milk?"))
        thread.step(ai(f"foam-reply-{number}", advice, tokens=(438, 10)))
    thread.remember("memories.u_noor", "milk", {"text": "Takes oat milk."})
    return thread
