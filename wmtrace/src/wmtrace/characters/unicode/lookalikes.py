"""Letters of other scripts that pass for Latin ones."""

from string import ascii_letters
from unicodedata import lookup


def _letters(prefix: str, twins: str) -> dict[str, str]:
    pairs = (pair.split("=") for pair in twins.split(", "))
    return {lookup(f"{prefix} {name}"): latin for name, latin in pairs}


CYRILLIC_TWINS = _letters(
    "CYRILLIC SMALL LETTER",
    "A=a, ES=c, IE=e, O=o, ER=p, HA=x, U=y",
) | _letters(
    "CYRILLIC CAPITAL LETTER",
    "A=A, VE=B, ES=C, IE=E, EN=H, KA=K, EM=M, O=O, ER=P, TE=T, HA=X",
)
"""Those that every Cyrillic alphabet has, so that the swap also works the other way."""

IDENTICAL = (
    CYRILLIC_TWINS
    | _letters(
        "CYRILLIC SMALL LETTER",
        "KOMI DE=d, SHHA=h, BYELORUSSIAN-UKRAINIAN I=i, JE=j, PALOCHKA=l, QA=q, DZE=s, "
        "IZHITSA=v, WE=w, STRAIGHT U=y",
    )
    | _letters(
        "CYRILLIC CAPITAL LETTER",
        "KOMI SJE=G, BYELORUSSIAN-UKRAINIAN I=I, JE=J, QA=Q, DZE=S, IZHITSA=V, WE=W, STRAIGHT U=Y",
    )
    | _letters("CYRILLIC LETTER", "PALOCHKA=I")
    | _letters("GREEK", "SMALL LETTER OMICRON=o, LUNATE SIGMA SYMBOL=c, LETTER YOT=j")
    | _letters(
        "GREEK CAPITAL LETTER",
        "ALPHA=A, BETA=B, EPSILON=E, ZETA=Z, ETA=H, IOTA=I, KAPPA=K, MU=M, NU=N, OMICRON=O, "
        "RHO=P, TAU=T, UPSILON=Y, CHI=X",
    )
    | _letters("ARMENIAN SMALL LETTER", "CO=g, HO=h, VO=n, OH=o, ZA=q, SEH=u")
    | _letters("ARMENIAN CAPITAL LETTER", "OH=O, TIWN=S, SEH=U")
    | _letters(
        "CHEROKEE LETTER",
        "GO=A, YV=B, TLI=C, A=D, GV=E, NAH=G, MI=H, GU=J, TSO=K, TLE=L, LU=M, TLV=P, E=R, DU=S, "
        "I=T, DO=V, LA=W, NO=Z",
    )
    | _letters(
        "SMALL ROMAN NUMERAL",
        "ONE=i, FIVE=v, TEN=x, FIFTY=l, ONE HUNDRED=c, FIVE HUNDRED=d, ONE THOUSAND=m",
    )
)

_FULL_WIDTH_SHIFT = 0xFEE0
_MATHEMATICAL_ALPHABETS = range(0x1D400, 0x1D6A4)

SIMILAR = (
    _letters(
        "GREEK SMALL LETTER",
        "ALPHA=a, EPSILON=e, IOTA=i, KAPPA=k, NU=v, RHO=p, TAU=t, UPSILON=u, CHI=x",
    )
    | _letters("CYRILLIC", "SMALL LETTER KA=k, CAPITAL LETTER U=Y")
    | _letters("LATIN SMALL LETTER", "ALPHA=a, SCRIPT G=g")
    | {chr(ord(letter) + _FULL_WIDTH_SHIFT): letter for letter in ascii_letters}
    | {
        chr(code): ascii_letters.swapcase()[index % 52]
        for index, code in enumerate(_MATHEMATICAL_ALPHABETS)
    }
)
"""Science and phonetics put these in Latin words, so they are never evidence."""

TO_LATIN = str.maketrans(IDENTICAL | SIMILAR)
TO_CYRILLIC = str.maketrans({latin: twin for twin, latin in CYRILLIC_TWINS.items()})
TO_GREEK = str.maketrans(
    {latin: twin for twin, latin in IDENTICAL.items() if "\u0391" <= twin <= "\u03c9"}
)
