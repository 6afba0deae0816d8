"""English words for what a question names only by its kind: "pets" is answered by "my cat".

The table is model-written. It covers the everyday subjects that people tell an assistant about.
"""

from functools import cache

from studio_tui.recall import english
from studio_tui.recall.languages import ENGLISH, stem

# Each key holds the words that ask for a topic, and its value the other words that tell of it.
_TOPICS = {
    "food meal dish cuisine snack eat": """cook bake recipe breakfast lunch dinner dessert restaurant
        delicious tasty pizza pasta rice soup salad sandwich burger chicken beef steak fish sushi cheese
        bread cake fruit vegetable chocolate vegan vegetarian""",
    "drink beverage": "coffee tea juice soda beer wine cocktail milk latte espresso",
    "pet animal": "dog puppy cat kitten bird parrot rabbit hamster horse turtle snake vet",
    "sport exercise workout": """gym football soccer basketball baseball tennis golf hockey volleyball
        swim ski yoga jog hike cycling boxing climbing marathon""",
    "hobby interest activity pastime leisure": """enjoy passion fan paint draw read hike cook bake garden
        photography dance sing guitar piano knit craft gaming sport camping""",
    "job career profession occupation employer": """work boss coworker colleague office company shift
        manager hire internship""",
    "school education study": """degree college university class course exam major graduate semester
        student teacher lesson""",
    "family relatives": """mother mom mum father dad parent sister brother sibling son daughter kid child
        aunt uncle cousin grandma grandpa wife husband""",
    "partner spouse relationship": "wife husband boyfriend girlfriend married fiance engaged",
    "health illness ailment sick injury disease medical": """doctor hospital pain ache hurt fever flu
        cough infection headache medicine allergy surgery""",
    "travel trip vacation holiday": "visit flight hotel abroad tour airport",
    "country nation": """abroad america usa canada mexico brazil england britain ireland france spain
        italy germany greece turkey egypt india china japan korea thailand australia""",
    "live home address reside": "move relocate apartment house flat neighborhood",
    "vehicle transport car": "drive truck bus train subway bike bicycle motorcycle taxi plane",
    "music song musician singer": "band album concert listen guitar piano jazz rock rap",
    "instrument": "guitar piano violin drums flute cello saxophone",
    "movie film cinema": "watch theater documentary actor comedy horror thriller",
    "tv television series": "show watch episode season netflix",
    "book novel literature": "read author chapter fiction library",
    "clothes outfit": "wear shirt dress jacket coat shoes jeans pants sweater",
    "money salary income finance": "pay wage rent afford expensive budget loan savings dollar",
    "buy purchase shop store": "order mall",
    "delivery deliver shipping shipment": "parcel courier",
    "color": "red orange yellow green blue purple pink black white brown grey gray",
    "language": "speak fluent english spanish french german italian chinese japanese russian arabic",
    "like love enjoy prefer favorite": "fan",
    "child kid": "son daughter baby toddler",
    "mother mom mum": "",
    "father dad": "",
    "photo picture pic photograph": "",
    "begin start": "",
}


def related_words(word: str) -> tuple[str, ...]:
    """The words that tell of the topic which this word asks for, if it asks for one."""
    return _words_by_asking_stem().get(stem(word, ENGLISH), ())


@cache
def _words_by_asking_stem() -> dict[str, tuple[str, ...]]:
    return {
        stem(word, ENGLISH): _with_forms(f"{asking} {telling}")
        for asking, telling in _TOPICS.items()
        for word in _with_forms(asking)
    }


def _with_forms(listed: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(form for word in listed.split() for form in english.forms_of(word)))
