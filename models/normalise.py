"""The one normaliser, for training and serving.

It undoes disguises, and removes what would tell a model where a text came from instead of what
it says: letter case, punctuation, links and mentions. A bundle records `VERSION`, because other
rules give other scores.
"""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import emoji
import opencc
import regex

VERSION = 1

_Match = regex.Match[str]

_INVISIBLE = regex.compile(
    r"[\p{Default_Ignorable_Code_Point}\p{Cc}\p{Cf}\p{Cs}\p{Me}\p{Emoji_Modifier}\u2800]"
)
# Styled letters that NFKC leaves alone.
_STYLED_NAME = regex.compile(
    r"(?:LATIN LETTER SMALL CAPITAL|NEGATIVE \w+ LATIN CAPITAL LETTER"
    r"|REGIONAL INDICATOR SYMBOL LETTER) ([A-Z])"
)
_HAN = regex.compile(r"\p{Han}")
_ACCENT = regex.compile(r"[\u0300-\u036f]")
_LATIN = regex.compile(r"\p{Latin}")
_CYRILLIC = regex.compile(r"\p{Cyrillic}")
_ALPHABET = r"\p{Latin}\p{Cyrillic}\p{Greek}"

# Text is in lower case by now, so a pair counts when the letters look alike in either case.
_TO_CYRILLIC = str.maketrans("abcehikmoptuxyəαβεηικμορτυχ", "авсенікмортихуәавенікмортух")
_TO_LATIN = str.maketrans("авсенікмортхуѕјһԁαβειικνορτυχ", "abcehikmoptxysjhdabeiikvoptux")
_DIGITS_AS_LATIN = str.maketrans("013457@$", "oieastas")
_DIGITS_AS_CYRILLIC = str.maketrans("01346@", "оизчба")
_DIGIT_AS_LETTER = regex.compile(
    r"\p{L}[\d@$]{1,2}\p{L}|^\d\p{L}{4}|\p{L}{4}\d$|\$\p{L}{3}|\p{L}\$\$"
)
_ONE_LETTER_WORDS = frozenset("aiuавикосуя ")


@cache
def _simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")


def _fold(character: str) -> str:
    if character.isspace():
        return " "
    if _INVISIBLE.match(character):
        return ""
    if character in "’ʼ":
        return "'"
    if styled := _STYLED_NAME.fullmatch(unicodedata.name(character, "")):
        return styled[1].lower()
    folded = unicodedata.normalize("NFKC", character).lower()
    return str(_simplifier().convert(folded)) if _HAN.match(folded) else folded


class _Folds(dict[int, str]):
    """A table for `str.translate` that fills itself as characters are met."""

    def __missing__(self, code: int) -> str:
        self[code] = _fold(chr(code))
        return self[code]


_FOLDS = _Folds()


def _compose(match: _Match) -> str:
    # Composing comes first, so that и with a breve is й and not и.
    # No letter takes more than a few marks, and sorting thousands of them takes quadratic time.
    return _ACCENT.sub("", unicodedata.normalize("NFC", match[0][:16]))


def _join_letters(match: _Match) -> str:
    return match[0] if _ONE_LETTER_WORDS.issuperset(match[0]) else match[0][::2]


def _read_digits(match: _Match) -> str:
    word = match[0]
    if not _DIGIT_AS_LETTER.search(word):
        return word
    spelled = word.translate(_DIGITS_AS_CYRILLIC if _CYRILLIC.search(word) else _DIGITS_AS_LATIN)
    return spelled if spelled.isalpha() else word


def _unmix_scripts(match: _Match) -> str:
    word = match[0]
    latin, cyrillic = len(_LATIN.findall(word)), len(_CYRILLIC.findall(word))
    if max(latin, cyrillic) in (0, len(word)):
        return word
    readings = [(_TO_CYRILLIC, _CYRILLIC), (_TO_LATIN, _LATIN)]
    for table, script in readings if cyrillic >= latin else reversed(readings):
        unmixed = word.translate(table)
        if len(script.findall(unmixed)) == len(word):
            return unmixed
    return word


def _name_emoji(match: _Match) -> str:
    # Encoders know few emoji, and some know none; all of them know the words.
    known = emoji.EMOJI_DATA.get(match[1])
    return f" {known['en'].lower()} " if known else " "


def _separate(match: _Match) -> str:
    text, gap = match.string, match[0]
    start, end = match.span()
    if start == 0 or end == len(text):
        return ""
    before, after = text[start - 1], text[end]
    if _HAN.match(before) and _HAN.match(after):
        # Chinese has no spaces to fall back on, so it keeps a mark between clauses.
        return "" if gap.isspace() else ","
    inside_word = gap == "'" or not gap.strip("*")
    return gap if inside_word and before.isalpha() and after.isalpha() else " "


@dataclass(frozen=True)
class Rule:
    pattern: regex.Pattern[str]
    rewrite: Callable[[_Match], str]
    needs: regex.Pattern[str] | None
    """A cheaper pattern, without which the rule cannot change a text."""

    def may_change(self, text: str) -> bool:
        return self.needs is None or self.needs.search(text) is not None


def rule(pattern: str, rewrite: Callable[[_Match], str], needs: str | None = None) -> Rule:
    return Rule(regex.compile(pattern), rewrite, regex.compile(needs) if needs else None)


RULES = (
    # Links and handles end at the first non-ASCII character: Chinese follows them with no space.
    rule(
        r"https?://[!-~]+|\bwww\.[!-~]+"
        r"|(?<![a-z\d.+_-])[a-z\d.+_-]{1,64}@[a-z\d-]{1,64}\.[a-z.]{2,64}"
        r"|(?<![a-z\d\p{Cyrillic}])@[a-z\d_]{3,32}|\[(?:id|club)\d+\|[^\]]{0,64}\]",
        lambda _: " ",
        needs=r"[@|/]|www",
    ),
    rule(rf".?{_ACCENT.pattern}+", _compose, needs=_ACCENT.pattern),
    rule(
        rf"(?<![\p{{L}}\d'])[{_ALPHABET}]([ .*_/-])[{_ALPHABET}]"
        rf"(?:\1[{_ALPHABET}])+(?![\p{{L}}\d'])",
        _join_letters,
        needs=r"([ .*_/-]).\1",
    ),
    rule(rf"[{_ALPHABET}\d@$]{{3,}}", _read_digits, needs=r"[\d@$](?:\p{L}|(?<=\p{L}.))"),
    rule(
        rf"[{_ALPHABET}]{{2,}}",
        _unmix_scripts,
        needs=r"\p{Greek}|\p{Cyrillic}(?:\p{Latin}|(?<=\p{Latin}.))",
    ),
    rule(r"(\p{L})\1{2,}", lambda match: match[1] * 2),
    rule(r"(\p{Extended_Pictographic})(?: ?\1)*", _name_emoji),
    # A lone space before an alphabetic word is already right, and is most of the separators.
    rule(rf"(?:^|(?! [{_ALPHABET}\d]))[^\p{{L}}\p{{M}}\p{{N}}]+", _separate),
)


def fold(text: str) -> str:
    """Give each character its plain lower-case form, and drop the invisible ones."""
    return text.translate(_FOLDS)


def normalise(text: str, rules: Sequence[Rule] = RULES) -> str:
    """Give the text as the models read it. The result may be empty."""
    text = fold(text)
    for rule in rules:
        if rule.may_change(text):
            text = rule.pattern.sub(rule.rewrite, text)
    return text


@dataclass(frozen=True)
class Alignment:
    """A normalised text, and for each of its characters the stretch of the original behind it."""

    text: str
    origins: list[tuple[int, int]]

    def original(self, start: int, end: int) -> tuple[int, int]:
        """Map a non-empty stretch of `text` to code points of the original."""
        return self.origins[start][0], self.origins[end - 1][1]


def align(text: str, rules: Sequence[Rule] = RULES) -> Alignment:
    """Normalise, keeping track of offsets. Slower than `normalise`, with the same text."""
    origins = [(at, at + 1) for at, character in enumerate(text) for _ in _FOLDS[ord(character)]]
    aligned = Alignment(fold(text), origins)
    for rule in rules:
        if rule.may_change(aligned.text):
            aligned = _rewrite(aligned, rule)
    return aligned


def _rewrite(before: Alignment, rule: Rule) -> Alignment:
    origins: list[tuple[int, int]] = []
    copied = 0

    def track(match: _Match) -> str:
        nonlocal copied
        new = rule.rewrite(match)
        if len(new) != len(match[0]):
            origins.extend(before.origins[copied : match.start()])
            origins.extend([before.original(*match.span())] * len(new))
            copied = match.end()
        return new

    text = rule.pattern.sub(track, before.text)
    return Alignment(text, origins + before.origins[copied:])
