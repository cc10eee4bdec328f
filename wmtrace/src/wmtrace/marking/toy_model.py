"""A small sentence generator that stands in for a language model, and embeds the toy marks."""

import numpy as np

from wmtrace.core import progress
from wmtrace.core.errors import InputError
from wmtrace.dialects.base import KeySpec
from wmtrace.dialects.toy import ToyKey
from wmtrace.tokens.words import word_id

MAX_WORDS = 1_000_000

_WORDS_BY_ROLE = {
    "article": "the a one this that each every another some our your their her his its no",
    "quality": """quiet bright narrow distant careful heavy young gentle patient curious plain
        steady small large calm eager proud tired honest clever modest rough smooth pale dark
        warm cold dry damp tall short broad thin round sharp blunt swift slow strange familiar
        simple humble noble busy lonely cheerful solemn restless faithful hidden crooked golden
        silver wooden rusty dusty muddy frozen faded polished fragile sturdy hollow crowded
        foreign local northern southern western eastern""",
    "agent": """farmer sailor teacher doctor baker painter miller weaver pilot clerk judge nurse
        mason tailor porter driver keeper ranger scholar student merchant captain gardener
        builder printer potter singer dancer writer reader traveller neighbour stranger cousin
        uncle child mayor banker butcher carpenter chemist courier guard hunter jeweller lawyer
        mechanic musician plumber poet shepherd soldier surveyor trader waiter watchman""",
    "manner": """quietly slowly quickly gladly calmly boldly gently firmly rarely often always
        finally suddenly carefully patiently proudly warmly briefly neatly openly simply soon
        once twice later never barely nearly happily sadly wisely secretly""",
    "action": """carried painted mended opened closed lifted weighed counted measured cleaned
        moved found lost sold bought borrowed returned wrapped packed marked checked studied
        watched admired described sketched repaired guarded gathered sorted stacked dropped
        pushed pulled turned covered washed dried folded ordered delivered noticed examined
        offered traded tested raised lowered shook held kept chose brought took left hid""",
    "thing": """basket ladder lantern letter barrel wagon blanket bottle candle carpet chair
        clock coat compass crate curtain drum engine fence flag hammer helmet jacket kettle
        ledger map mirror needle parcel pencil plough ribbon rope saddle shovel spoon stool
        table ticket trunk vase violin wheel whistle window bucket bench bell book bowl box
        brush cart chain cup desk door gate glove hat jar key knife lamp net oar pan plate""",
    "relation": """near beside behind beyond inside outside under above below across along
        around past toward through within opposite by at from into over""",
    "place": """harbour market bridge garden meadow station valley river forest village castle
        chapel cottage courtyard factory farm field hall hill island kitchen lake library mill
        mountain museum orchard palace park quarry road school shore square stable street
        theatre tower tunnel warehouse workshop barn bay canal cave cellar cliff dock""",
}
_SENTENCES = (
    "article quality agent action article thing relation article place",
    "article agent manner action article quality thing",
    "relation article quality place article agent action article quality thing",
    "manner article quality agent action article thing relation article quality place",
)

WORDS_BY_ROLE = {role: words.split() for role, words in _WORDS_BY_ROLE.items()}
_IDS_BY_ROLE = {
    role: np.array([word_id(word) for word in words], dtype=np.int64)
    for role, words in WORDS_BY_ROLE.items()
}


def generate_toy(key: KeySpec | None, length: int = 200, *, seed: int = 0) -> str:
    """`length` words of grammatical nonsense, marked under a toy key, or unmarked for None.

    As in a real engine, green candidates have `delta` added to their logits.

    >>> len(generate_toy(None, 12, seed=1).split())
    12
    """
    if key is not None and not isinstance(key, ToyKey):
        raise InputError(f"{key.dialect} needs a real model. Choose a kgw-toy or unigram-toy key.")
    if not 1 <= length <= MAX_WORDS or seed < 0:
        raise InputError(f"length must be 1 to {MAX_WORDS:,} words, and seed at least 0.")
    random = np.random.default_rng(seed)
    history: list[int] = []
    sentences: list[str] = []
    while len(history) < length:
        progress.report("Writing", len(history), length)
        roles = _SENTENCES[random.integers(len(_SENTENCES))].split()[: length - len(history)]
        words: list[str] = []
        for role in roles:
            candidates = _IDS_BY_ROLE[role]
            logits = random.gumbel(size=len(candidates))
            if key is not None and len(history) >= key.context_length:
                windows = key.candidate_windows(history, candidates)
                logits += key.delta * key.scores(windows, key.seeds(windows))
            words.append(WORDS_BY_ROLE[role][logits.argmax()])
            history.append(word_id(words[-1]))
        sentences.append(" ".join(words).capitalize() + ".")
    return " ".join(sentences)
