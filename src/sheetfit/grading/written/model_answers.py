"""Telling a key's answers in words from the words of the exercise itself."""

import re

from sheetfit.grading.answer_key.key import Key
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.grading.workbook.labels import BESIDE, UNDER, label_key
from sheetfit.grading.written.quoted_results import CalculatedResults
from sheetfit.xlsx.charts import text_boxes_in

_NUMBERING = r"\W*(?:(?:q|question|task|oppgave|spørsmål)?\s*(?:\d+[a-z]?|[a-z])\s*[.):]\s*)*"
_ASKS_FOR_WORDS = re.compile(
    rf"(?i){_NUMBERING}(?:(?:explain|interpret|comment on|describe|discuss|justify"
    r"|forklar|tolk|kommenter|beskriv|drøft|begrunn)\b|請?(?:說明|解釋|描述|討論))"
)
_ANSWER_WORDS = (
    r"(?:(?:your|final|my) )?(?:answer|ans|conclusions?|interpretation|decision|comments?"
    r"|explanation|svar|fasit|konklusjon|tolkning|kommentar|forklaring|答案?|結論|解釋)"
)
_HEADS_AN_ANSWER = re.compile(rf"(?i){_NUMBERING}{_ANSWER_WORDS}\s*[:：]?\s*")
_LEAD_IN = re.compile(rf"(?i){_NUMBERING}{_ANSWER_WORDS}\s*[:：]")  # of an answer in the same cell
_SHORTEST_STATEMENT = 45  # bytes: about eight words, or fifteen Chinese characters
_QUESTION_OR_LABEL = re.compile(r"(?s).*?[?？]|[^=:(\d.]{1,40}(?:[=:]|(?=\())")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_FORMULA = re.compile(r"^\s*'?\{?=\s*[\w(]|[A-Z]{2}\(\$?[A-Z]{1,3}\$?\d+[:,;)]")
_INSTRUCTS = re.compile(
    rf"(?i){_NUMBERING}(?:(?:test|find|use|using|compute|calculate|determine|state|decide|say|show"
    r"|check|estimate|make|draw|plot|fit|run|give|write|assume|suppose|if|at the|round|h[01ao]"
    r"|click|select|choose|enter|create|construct|perform|conduct|fill|copy|insert|add|predict|list"
    r"|identify|compare|report|note|hint|please|velg|fyll|sett|utfør|gjør|merk|tips"
    r"|finn|bruk|regn|beregn|avgjør|vis|lag|tegn|skriv|anta|hvis)\b|請|計算|求|檢定|判斷|假設|若)"
)
_CONCLUDES = re.compile(
    r"(?i)\b(?:therefore|thus|hence|conclude|(?:we|to|not|so|cannot) (?:reject|accept)"
    r"|(?:reject|accept)(?:s|ed)? (?:the )?(?:null|h[0o₀])|(?:is|are) (?:rejected|accepted)"
    r"|(?:is|are|not|no) (?:\w+ ){0,2}(?:significant|correlated|evidence)"
    r"|(?:strong|weak|moderate|positive|negative)\w*,? (?:\w+ ){0,2}"
    r"(?:relation|correlat|associat)\w*"
    r"|(?:this|which|that|it) (?:means|shows|suggests|indicates|implies)|we can (?:see|say)"
    r"|derfor|altså|forkast(?:er|es)|beholde[rs]|(?:er|ikke) (?:\w+ )?signifikant"
    r"|(?:sterk|svak|positiv|negativ) (?:\w+ )?(?:sammenheng|korrelasjon)"
    r"|(?:det|dette) (?:betyr|viser))\b"
    r"|因此|所以|拒絕虛無|拒絕 ?H|[不達有無]顯著|[正負]相關|可知"
)


def is_question(text: str) -> bool:
    """Whether a text asks for an answer in words, or is the heading of one."""
    if text.rstrip().endswith(("?", "？")):
        return True
    return bool(_HEADS_AN_ANSWER.fullmatch(text) or _ASKS_FOR_WORDS.match(text))


def sets_a_task(text: str) -> bool:
    """Whether any sentence of a text is a question or an instruction."""
    return any(is_question(s) or _INSTRUCTS.match(s) for s in _SENTENCE_END.split(text))


def is_statement(text: str) -> bool:
    """Whether a text is longer than a label, and asks for nothing."""
    return len(text.encode()) >= _SHORTEST_STATEMENT and not sets_a_task(text)


def task_in(text: str, results: CalculatedResults) -> str:
    """The question, lead-in or label that an answer in the same text starts with, if any."""
    if lead_in := _LEAD_IN.match(text):
        return lead_in[0]
    start = _QUESTION_OR_LABEL.match(text)
    return start[0].strip() if start and not states_an_answer(start[0], results) else ""


def replies_in(book: IndexedWorkbook) -> list[int]:
    """The text cells that stand beside a question, or else under it, and label no number."""
    labels, found = book.labels, []
    questions = {words for words, at in labels.places.items() if is_question(labels.texts[at[0]])}
    for index in (index for words in questions for index in labels.places[words]):
        neighbours = (labels.next_to(index, side) for side in (BESIDE, UNDER))
        reply = next((cell for cell in neighbours if not book.is_blank[cell]), None)
        if reply not in labels.texts or label_key(labels.texts[reply]) in questions:
            continue
        is_label = book.is_answerable[labels.next_to(reply, BESIDE)]
        # A question may also be the header of a column of data, such as "Smoker?".
        is_data = book.is_read[reply] or book.is_read[labels.next_to(reply, UNDER)]
        if not is_label and not is_data:
            found.append(reply)
    return sorted(found)


def exercise_words(key: Key) -> frozenset[str]:
    """The `label_key` of each text that students were given, in cells and in text boxes."""

    def words() -> frozenset[str]:
        if key.handout:
            return frozenset(_words_in(key.handout))
        replies = {label_key(key.book.labels.texts[index]) for index in replies_in(key.book)}
        return frozenset(_words_in(key.book) - replies)

    return key.cached(exercise_words, words)


def _words_in(book: IndexedWorkbook) -> set[str]:
    return {*book.labels.places, *(label_key(box.text) for box in text_boxes_in(book.document))}


def model_answers(key: Key) -> set[str]:
    """The `label_key` of the key's texts that students were not given, or that read as answers."""
    texts = [*key.book.labels.texts.values(), *(b.text for b in text_boxes_in(key.book.document))]
    not_given = set(map(label_key, texts)) - exercise_words(key)
    if key.handout:
        return not_given
    results = CalculatedResults(key.book)
    return not_given | {label_key(text) for text in set(texts) if states_an_answer(text, results)}


def states_an_answer(text: str, results: CalculatedResults) -> bool:
    """Whether a text quotes a result, spells out a formula or draws a conclusion."""
    if _FORMULA.search(text) or results.are_quoted_in(text):
        return True
    if lead_in := _LEAD_IN.match(text):
        return bool(text[lead_in.end() :].strip())
    return any(_CONCLUDES.search(s) and not sets_a_task(s) for s in _SENTENCE_END.split(text))
