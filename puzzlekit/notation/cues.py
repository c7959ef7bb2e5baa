"""What the prose of a reply says about the list that follows it, or about the puzzle. The words are English."""

import re
from enum import Enum, IntEnum, auto


class Cue(Enum):
    NONE = auto()
    PART = auto()  # a heading within one solution
    CONTINUATION = auto()  # the same, in so many words
    SEQUEL = auto()  # "and then", before a code fence
    COMMENTARY = auto()  # an explanation, a check or an excerpt
    ANSWER = auto()
    RETRACTION = auto()  # the answer, in place of any earlier one


class ClaimStrength(IntEnum):
    """Of a claim that there is no solution."""

    NONE = 0
    LOOSE = 1  # "it is impossible", which may be said of anything
    FIRM = 2  # of the whole puzzle
    MARKED = 3  # as the answer, by a tag or a box


_RETRACTION = re.compile(
    r"\b(?:final (?:answer|solution|list|plan)|correct(?:ed|ion)|revised|(?:start|try)(?:ing)? (?:over|again)|redo"
    r"|correct (?:solution|sequence|list|moves|answer|plan) ?(?::|is:)|(?:is|was|'s) (?:wrong|incorrect)|mistake)\b"
)
_RETRACTION_HINTS = ("final ", "correct", "revised", " over", " again", "redo", "wrong", "mistake")
_COMMENTING = (
    r"(?:explan|explain|why|verif|check|validat|justif|reasoning|rationale|breakdown|break(?:ing)? (?:it |this )?down"
    r"|walk ?through|walk(?:ing)? through|simulat|trac(?:e|ing)\b|recap|notes?\b|key\b|example|for (?:example|instance)"
    r"|analysis|pattern|how (?:it|this) works|(?:first|last) (?:few|\d+))"
)
_TITLES = {
    Cue.COMMENTARY: re.compile(
        rf"^(?:(?:now|so|and|let's|let me|let us|to|we can|here's|here is|an?|the|step.by.step|quick|brief),? )*"
        rf"{_COMMENTING}|^(?:\S+ ){{1,2}}{_COMMENTING}\w*:?$|\bbecause:$"
        r"|^(?:this|that|the above) (?:plan|sequence|solution)(?: of \w+)? (?!is\b|can\b|\w+ be\b)\w"
    ),
    Cue.CONTINUATION: re.compile(r"\b(?:(?:phase|stage|part) (?:\d|[ivx]+\b|one|two|three)|continu|remaining|rest of)"),
    Cue.ANSWER: re.compile(r"\b(?:plan|answer|solution|summary|output)\b"),
    Cue.PART: re.compile(r"^(?:step \d|(?:then|next|now|finally|lastly|second|third|after)\b(?!.*\b(?:list|format)))"),
}

_WHOLE = r"(?:puzzle|problem|instance|task|goal|configuration|position|board|crossing|level)"
_HOPELESS = r"(?:impossible|unsolvable|insoluble|infeasible|unreachable|not (?:solvable|possible|reachable))"
_SOLUTION = r"(?:(?:valid|legal|possible|feasible|such|safe) )*(?:solution|plan|schedule|sequence(?: of \w+)?)s?"
_FIRM_CLAIM = re.compile(
    rf"(?:there (?:is|are|exists?|can be)|there's|has|have|admits) no {_SOLUTION}\b"
    rf"|\bno {_SOLUTION}(?: (?:exists?|is possible|(?:was |can be )?found)\b|\W*$)|{_SOLUTION} does(?: not|n't) exist"
    rf"|{_WHOLE}(?: \w+){{0,8}}? (?:is (?:\w+ly |indeed |therefore )?{_HOPELESS}|can(?: ?not|'t) be (?:solved|reached))"
    rf"|^\W*(?:\w+ ?\w*\W+)?(?:unsolvable|impossible|not solvable)\W*$|无解|無解"
)
_CLAIM = re.compile(
    rf"\b(?:it|this|that)(?: is|'s) (?:\w+ly )?{_HOPELESS}|\b(?:it|this) can(?: ?not|'t) be (?:solved|done)"
    r"|there is no way|\bunsolvable\b"
)
_CLAIM_HINTS: tuple[str, ...] = (
    "no s",
    "no v",
    "no p",
    "no le",
    "no f",
    "no way",
    "mpossible",
    "t possible",
    "solvable",
    "be solved",
)
_CLAIM_HINTS += ("be done", "be reached", "reachable", "soluble", "feasible", "t exist", "无解", "無解")
_HEDGE = re.compile(
    r"\b(?:if|whether|unless|might|may|maybe|perhaps|seems?|otherwise|without|shorter|fewer|less|better|faster|cheaper"
    r"|quicker|other|directly"
    r"|suppose|assume|(?:in|within|under) \d+ (?:moves|steps)|not (?:impossible|unsolvable))\b|\?"
)
# It narrows a claim to some solutions, as in "no solution with only 2 moves".
_RESTRICTION = re.compile(
    r"\b(?:with|of|in|using|uses?|takes?|taking|needs?|has) (?:only|just|exactly|at most"
    r"|(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten|a single) (?:move|step|turn|crossing)s?)\b"
    r"|\bof length \d|\b(?:that|which) (?:avoids|skips|never|does not|doesn't|starts|begins)\b|\bavoiding\b"
)
_REASON = re.compile(r"\b(?:because|since|as)\b|:")
_LONGEST_CLAIM = 300  # characters to either side of a hint
_SENTENCE = re.compile(r"[^.!?;]+[.!?;]?")
_NARRATION = re.compile(
    r"(?:now|so|this|that|these|the|we|i|it|all|at|after|here|there|note|good|great|ok|okay|let|next|then|and|but)\b"
)
_CLOSING = re.compile(
    r"(?:(?:the )?(?:puzzle|goal|task|plan|move(?: sequence| list)?)(?: state)? (?:is |has been )?(?:now )?"
    r"|all |we are |you are )?"
    r"(?:done|finished|solved|completed?|reached|achieved|end|stop)\W*"
    r"|(?:this|that|it|(?:all|the)(?: \w+){1,3}) (?:is|are|takes|solves|completes)\b(?!.*\b(?:moved|put|placed)\b).*"
)
_ACTION = re.compile(
    r"(?:move|swap|take|put|lift|place|shift|carry|bring|transfer|rotate|turn|flip|push|pull|slide|pour|jump|repeat|undo)"
    r"\b"
)
_THEN = r"(?:and )?(?:then|next|finally|lastly|after that)"
_SEQUEL = re.compile(rf"{_THEN}(?:[,:.]*$|,? {_ACTION.pattern}(?!.*\b(?:list|format|together|instead)))")
_FURTHER_STEP = re.compile(
    rf"(?:{_THEN},?|and) "
    rf"(?:{_ACTION.pattern} (?:it|them) (?:back\b|(?:to|on|onto) (?:\w+ )?\w\b)|back (?:again\b|to (?:\w+ )?\w\b))"
)
_DESCRIPTION = re.compile(
    r" (?:(?:is|was) (?:the |an? )?(?:most )?(?:key|crucial|important|essential|critical|forced|inverse|reverse)"
    r"|undoes|reverses|cancels|inverts|frees|clears|exposes|unblocks)\b"
    r"(?!.*(?:\b(?:then|next|again|more|twice|last move|final)|:))"
)


def _places_of(hints: tuple[str, ...], text: str) -> list[int]:
    """Plain searches are many times quicker than a pattern's, which then need only look nearby."""
    places = []
    for hint in hints:
        if hint in text:
            places += [found.start() for found in re.finditer(hint, text)]
    return places


def retracts(lowered: str) -> bool:
    places = _places_of(_RETRACTION_HINTS, lowered)
    return bool(places) and any(_RETRACTION.search(lowered, max(0, at - 12), at + 30) for at in places)


def title_cue(lowered: str) -> Cue:
    """For a heading, or a line that ends in a colon. Its last sentence is the one that leads on."""
    last = lowered.rpartition(". ")[2][-200:].lstrip("# ")
    return next((cue for cue, words in _TITLES.items() if words.search(last)), Cue.NONE)


def claim_in(lowered: str) -> ClaimStrength:
    strength, end = ClaimStrength.NONE, 0
    for at in sorted(_places_of(_CLAIM_HINTS, lowered)):
        if at < end:
            continue
        start = max(at - _LONGEST_CLAIM, *(lowered.rfind(sign, end, at) + 1 for sign in ".!?;"), end)
        sentence = _SENTENCE.match(lowered, start, at + _LONGEST_CLAIM)
        end = sentence.end() if sentence else at
        if sentence and not _HEDGE.search(sentence[0]):
            claim = _FIRM_CLAIM.search(sentence[0])
            if claim and not _is_restricted(claim):
                return ClaimStrength.FIRM
            if claim or _CLAIM.search(sentence[0]):
                strength = ClaimStrength.LOOSE
    return strength


def _is_restricted(claim: re.Match[str]) -> bool:
    """The reason that follows a claim is no part of it."""
    reason = _REASON.search(claim.string, claim.end())
    return bool(_RESTRICTION.search(claim.string[: reason.start()] if reason else claim.string))


def narrates(lowered: str) -> bool:
    """Whether it opens as a comment does, and not as an order."""
    return bool(_NARRATION.match(lowered))


def orders(lowered: str) -> bool:
    """Whether it opens with a verb of moving things."""
    return bool(_ACTION.match(lowered))


def leads_on(lowered: str) -> bool:
    """Whether it only introduces the next moves, as "and then" and "Next, move the big disk:" do."""
    return bool(_SEQUEL.match(lowered))


def adds_step(lowered: str) -> bool:
    """Whether it moves the last thing again without naming it, as "then back to B" does."""
    return bool(_FURTHER_STEP.match(lowered))


def describes(lowered: str) -> bool:
    """For the text after a move: whether it makes the move the subject of a comment, as " is the key step" does."""
    return bool(_DESCRIPTION.match(lowered))


def closes(lowered: str) -> bool:
    """Whether it says only that the list is over, or what it has done."""
    return bool(_CLOSING.fullmatch(lowered))
