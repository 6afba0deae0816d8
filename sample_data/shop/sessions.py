"""The Playground sessions of the buyer, an agent without memory."""

from collections.abc import Iterator

from sample_data.messages import answer, approval, reasoning
from sample_data.shop.playground import CANCELLED, Playground
from sample_data.shop.script import MINI, SONNET, Use, december


def sessions() -> Iterator[Playground]:
    yield from (_cancelled(), _question(), _failed(), _approval(), _sub_agent())


def _cancelled() -> Playground:
    session = Playground("Harvest calendar", december(8, "11:04:20"), None, MINI)
    session.ask("List the harvest months of every origin that we have ever bought from.")
    session.fail(CANCELLED, said="1. **Brazil**: May to September\n2. **Burundi**: March to July\n3. **Col")
    return session


def _question() -> Playground:
    session = Playground("Bags for the spring range", december(10, "09:40:02"), "u_noor", SONNET)
    session.ask("Get me a price for 5,000 bags for the spring range.")
    choices = [
        {"label": "Compostable", "value": "compostable"},
        {"label": "Recyclable", "value": "recyclable"},
    ]
    asked = {"id": "material", "choices": choices}
    question = Use(
        "ask_question",
        {"questions": [asked | {"text": "Which material?"}]},
        {"answers": [{"questionId": "material", "value": "compostable"}]},
    )
    session.model(question.call)
    response = answer(question.id, question.name, material="compostable")
    session.suspend(question, response, questions=[asked | {"question": "Which material?"}])
    quote = Use("quote_packaging", {"material": "compostable", "count": 5000}, {"each": 0.31, "weeks": 4})
    session.model(quote.call)
    session.use(quote, seconds=1.1)
    session.finish("Compostable bags cost €0.31 each, so **€1,550**, and take four weeks.")
    return session


def _failed() -> Playground:
    session = Playground("Freight from Santos", december(14, "16:18:45"), "u_noor")
    session.ask("What does a pallet from Santos cost this month?")
    rates = Use("freight_rates", {"from": "Santos", "pallets": 1}, {"sea": 410, "days": 24})
    session.model(rates.call)
    session.use(rates, seconds=0.9)
    session.fail({"name": "RateLimitError", "message": "429 Too many requests. Retry in 20 s."})
    session.ask("Try once more, please.")
    rates = Use("freight_rates", {"from": "Santos", "pallets": 1, "month": "2026-12"}, rates.output)
    session.model(rates.call)
    session.use(rates, seconds=0.7)
    session.finish("**€410** by sea, and about 24 days to our door.")
    return session


def _approval() -> Playground:
    session = Playground("Restock Guji Highlands", december(16, "13:27:11"), "u_noor")
    session.ask("Guji Highlands is running low. Order enough to last until March.")
    stock = Use("green_stock", {"coffee": "guji-highlands"}, {"kg": 45, "kgPerWeek": 26})
    session.model(reasoning("The amount depends on the stock and the weekly use."), stock.call)
    session.use(stock)
    order = Use("place_order", {"coffee": "guji-highlands", "sacks": 4}, {"order": "PO-0917", "total": 2352})
    session.model(
        reasoning("Eleven weeks at 26 kg is 286 kg. Less the stock, about four 60 kg sacks."), order.call
    )
    session.suspend(order, approval(order.id, order.name), reason="Orders over €1,000 need approval.")
    session.finish("I ordered four sacks (240 kg) for **€2,352**. The purchase order is PO-0917.")
    return session


def _sub_agent() -> Playground:
    session = Playground("Choose a new Colombian lot", december(18, "10:09:37"), "u_noor", SONNET)
    session.ask("Which of the Colombian offers should we take?")
    offers = Use(
        "list_offers",
        {"origin": "Colombia"},
        [{"lot": "Huila 14", "perKg": 8.9}, {"lot": "Nariño 3", "perKg": 9.6}],
    )
    session.model(reasoning("Prices first, then ask the taster how the samples cupped."), offers.call)
    session.use(offers, seconds=0.6)
    verdict = "Nariño 3 scored 87.5, clean and sweet. Huila 14 scored 84, with a papery finish."
    taster = Use("ask_taster", {"prompt": "Compare the samples of Huila 14 and Nariño 3."}, verdict)
    session.model(taster.call)
    scores = Use("cupping_scores", {"origin": "Colombia"}, {"Huila 14": 84, "Nariño 3": 87.5})
    session.delegate(taster, "Taster", scores)
    session.finish("Take **Nariño 3**. It costs €0.70 more a kilo, and cups 3.5 points higher.")
    return session
