"""A Kazakh stemmer. It strips inflections by their order in a word, and has no dictionary.

Bundles that stem depend on these rules, so changing them needs a new `normalise.VERSION`.
"""

import re
from functools import lru_cache

# A suffix is written once. `A` is а or е and `I` is ы or і, by vowel harmony. `V` says that it
# follows a vowel, `C` a consonant, `+` a voiced sound and `-` a voiceless one.
_SHORTHAND = str.maketrans(
    {
        "A": "[ае]",
        "I": "[ыі]",
        "G": "(?:(?<=[^кқпстфхцчшщ])[гғ]|(?<=[бвгдкқпстфхцчшщ])[кқ])",
        "V": "(?<=[аәеоөұүыія])",
        "C": "(?<=[^аәеоөұүыія])",
        "+": "(?<=[^кқпстфхцчшщ])",
        "-": "(?<=[бвгдкқпстфхцчшщ])",
    }
)
_D = "(?:+д|-т)"
_PLURAL = "(?:(?<=[аәеоөұүыіяийру])л|(?<=[жзлмнң])д|-т)Aр"
_OWNER = "(?:CIм|(?:CI|V)(?:мIз|ңIз|ң))"
_THIRD = "(?:VсI|CI)"
_WITH = "(?:м|(?<=[жз])б|-п)ен"
_CASE = f"(?:(?:{_D}|(?<=[аәеоөұүыіямнң])н)Iң|{_D}I|VнI|GA|{_D}A(?:н|ғы|гі|й)?|{_WITH})"
_CASE_AFTER_THIRD = f"(?:н(?:A|Aн|Iң|дA(?:ғы|гі|й)?)?|{_WITH})"
_PERSON = "(?:[мбп]I[нз]|сIң(?:дAр)?|сIз(?:дAр)?)"
_NOUN = (
    f"(?:{_PLURAL})?(?:{_OWNER}(?:{_CASE}|A|нAн)?|{_THIRD}{_CASE_AFTER_THIRD}?|{_CASE})?{_PERSON}?"
)
_VERB = (
    "(?:(?:м|(?<=[жзмнң])б|-п)A)?"
    f"(?:(?:CA|Vй)(?:дI|{_PERSON}|тIн{_NOUN}|Iн|I[қк])"
    f"|{_D}I(?:м|ң|ңIз|ңдAр|[қк])?|GAн{_NOUN}|у{_NOUN}|(?:CI|V)п(?:тI)?"
    "|сA(?:м|ң|ңIз|[қк])?|(?:CI|V)ң(?:дAр|IздAр)|сIн)"
)
_ENDING = re.compile(f"(?:{_VERB}|{_NOUN})".translate(_SHORTHAND))
_WORD = re.compile("[а-яёәғқңөұүһі]{4,40}")
_SHORTEST = 3
# A final к, қ or п is voiced before a vowel: кітап, кітабы.
_VOICED = re.compile("[аәеоөұүыілр][гғб][аеыіу]")
_UNVOICED = str.maketrans("гғб", "кқп")


@lru_cache(1 << 16)
def stem(word: str) -> str:
    """Strip the longest ending that leaves three letters. Other scripts stay as they are."""
    if not _WORD.fullmatch(word):
        return word
    for end in range(_SHORTEST, len(word)):
        if _ENDING.fullmatch(word, end):
            voiced = _VOICED.match(word, end - 2)
            return word[: end - 1] + word[end - 1].translate(_UNVOICED if voiced else {})
    return word
