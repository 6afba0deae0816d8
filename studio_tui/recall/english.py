"""What ranking knows of English. The other languages are in `languages.toml`."""

import re

from studio_tui.recall.words import listed

FUNCTION_WORDS = listed("""
    a about above after again against all also am an and any are as at be because been before being below
    between both but by can could d did didn do does doesn doing don down during each few for from further
    had has have having he her here hers herself him himself his how i if in into is isn it its itself just
    ll m many may me might more most much must my myself no nor not of off on once only or other our ours
    ourselves out over own please re s same shall she should so some such t than that the their theirs them
    themselves then there these they this those through to too under until up us ve very was wasn we were
    what when where which while who whom whose why will with would you your yours yourself
""")
"""The words that only serve the grammar. They show that a text is English."""

STOP_WORDS = FUNCTION_WORDS | listed("""
    describe described discuss discussed kind kinds likely mention mentioned recall remember remind said say
    sort talk talked tell told type types hello hey hi ok okay thank thanks yes
""")
"""The words that are left out of a query."""

NEGATIONS = listed("cannot never no nor not t")
"""The words that turn a statement round. `t` is what remains of `n't`."""

VAGUE_WORDS = listed("""
    anything best better change day days earlier ever explain find get give go good got great help keep know
    last let like long look make need new next now one really right see something still take thing things
    think time times today try use used want way well work write
""")
"""The words that add to a score, but do not make a chunk relevant by themselves."""

REPLIES = listed("""
    alright always bye cannot cool correct done exactly fine goodbye maybe never none nope noted nothing
    perfect sorry sounds sure welcome wrong yeah yep
""")
"""The words that mean something only after a question."""

_FAMILIES = """
    allergy allergic, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, child children, choose chose chosen, color colour, come came, draw drew drawn,
    drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, favorite favourite, feel felt,
    find found, fly flew flown, forget forgot forgotten, get got gotten, give gave given, go went gone,
    grow grew grown, hear heard, hold held, keep kept, know knew known, lead led, leave left, lose lost,
    make made, man men, meet met, pay paid, person people, ride rode ridden, run ran, see saw seen, sell sold,
    send sent, sing sang sung, sleep slept, speak spoke spoken, spend spent, steal stole stolen, swim swam,
    take took taken, teach taught, think thought, throw threw thrown, wear wore worn, win won, woman women,
    write wrote written
"""
FORMS = {word: tuple(family.split()) for family in _FAMILIES.split(",") for word in family.split()}
"""Forms of one word that the Porter stemmer keeps apart."""

MONTHS = "january february march april may june july august september october november december"

ASKS_WHEN = re.compile(r"\b(?:when|how long|what (?:date|day|month|year))\b", re.IGNORECASE)
TELLS_WHEN = re.compile(
    r"\b(?:\w*day|tomorrow|tonight|ago|last|next|week(?:end)?|month|year)s?\b", re.IGNORECASE
)
STARTS_QUESTION = re.compile(
    r"(?:wh(?:at|en|ere|ich|o|y)|how|am|is|are|was|were|do|does|did|have|has|can|could|should|will|would)\b",
    re.IGNORECASE,
)
FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b")

PAST_TENSE = re.compile(r"\b(?:did|was|were|had)\b", re.IGNORECASE)
PRESENT_TENSE = re.compile(r"\b(?:am|is|are|do|does|will)\b|['’]s my\b", re.IGNORECASE)
ASKS_PAST = re.compile(
    r"\b(?:used? to (?:be|live|work|have)|(?:I|we|he|she) used? to|did(?: \w+){1,3} used? to"
    r"|previous(?:ly)?|former(?:ly)?|originally|in the past|back then|lived before|worked before"
    r"|(?:^|(?:my|our|his|her|their) )(?:old|original|earlier|prior))\b",
    re.IGNORECASE,
)
EARLIER = re.compile(
    r"\b(?:before|prior|once|first(?! name)|(?<!how )old|original|initial(?:ly)?|until|ago|last year"
    r"|(?<!say )(?<!mention )(?<!tell you )earlier)\b",
    re.IGNORECASE,
)
"""With the past tense, these ask for an earlier state too."""
PAST_WORDS = listed("former formerly old original originally past previous previously prior")
REFERENCE_POINT = re.compile(r"\b(?:before|prior to) ((?:[A-Z]\w* ?)+)\??$")
"""In "Where did I live before Oslo?", the later state is named, and is not the subject."""

FILLERS = listed("a again also am an are hello hey hi is just m ok okay please s thank thanks the")
"""The words that a near-repeat may add or leave out."""


def forms_of(word: str) -> tuple[str, ...]:
    """The word's irregular forms, or else the word alone."""
    bases = word, word.removesuffix("s"), word.removesuffix("ing"), re.sub("ies$", "y", word)
    return next((FORMS[base] for base in bases if base in FORMS), (word,))
