"""Search by words: what a query's words mean, and how well each product meets them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dresscut.attributes import VALUES
from dresscut.attributes.values import applying, slot_of
from dresscut.catalog.block import Block, Shelf, code_table
from dresscut.catalog.product import CERTAIN
from dresscut.catalog.vocabulary import AGE_GROUPS, CHILDREN, phrases, words_of
from dresscut.errors import DresscutError
from dresscut.products import Categories

MIN_SCORE = 0.1
"""By default, nothing that scores less is found."""

_MOST_LETTERS, _MOST_TERMS = 1000, 32
_FILLERS = frozenset(("a", "an", "and", "for", "in", "of", "on", "or", "the", "with", "colour", "color", "pattern"))
# What a product keeps of its score for one term, if...
_BY_SYNONYM = 0.8  # it has the meaning, but its title lacks the very word: blue for "navy", pants for "jeans"
_BY_TITLE = 0.6  # its title has an attribute's word, but its photo does not show that
_WITHOUT = 0.3  # only its title names the class, or it lacks a word that means nothing to us
_UNHEARD = 0.9  # no product at all has such a word, or it is a child's and the query names no age


class Term(NamedTuple):
    """Words that mean some `values` of an attribute, of "age_group" or of "class"; or, without a `name`, nothing."""

    phrase: str
    name: str | None = None
    values: tuple[str, ...] = ()


_IMPLIED = {
    "shorts": [Term("shorts", "length", ("mini", "knee"))],
    "trousers": [Term("trousers", "length", ("midi", "maxi"))],
}


def read_query(text: str, taught: Mapping[str, str | None]) -> list[Term]:
    """The terms of a query. `taught` has the further classes, each with the built-in one that it refines or None."""
    if not isinstance(text, str) or len(text) > _MOST_LETTERS:
        got = f"{len(text)}" if isinstance(text, str) else repr(text)
        raise DresscutError(f"a query must be text of at most {_MOST_LETTERS} characters, got {got}")
    if not text.strip():
        raise DresscutError("the query is empty; give some words, such as: red maxi dress")
    terms = _terms(text, taught)
    if kinds := _classes(terms):
        fitting = (None, "class", "age_group", *applying(taught.get(kinds[0]) or kinds[0]))
        terms = [term if term.name in fitting else Term(term.phrase) for term in terms]  # "long coat"
    return [term for term in dict.fromkeys(terms) if term.name or term.phrase not in _FILLERS][:_MOST_TERMS]


def classes_named(text: str, taught: Mapping[str, str | None]) -> tuple[str, ...]:
    """The class that a text such as a title names, and those taught from it; or nothing."""
    return _classes(_terms(text[:_MOST_LETTERS], taught))


def _terms(text: str, taught: Mapping[str, str | None]) -> list[Term]:
    words = [part for word in words_of(text) for part in _uncompounded(word)]
    return _with_class([Term(phrase, *meaning or ()) for phrase, meaning in phrases(words)], taught)


def _classes(terms: Sequence[Term]) -> tuple[str, ...]:
    return next((term.values for term in terms if term.name == "class"), ())


def _uncompounded(word: str) -> list[str]:
    length = next((length for length in VALUES["length"] if word.startswith((f"{length}dress", f"{length}skirt"))), "")
    return [length, word.removeprefix(length)] if length else [word]


def _with_class(terms: list[Term], taught: Mapping[str, str | None]) -> list[Term]:
    """Marks the noun that names the class. English puts it last, or before "with": a shirt dress with a belt."""
    table, own = Categories(), {" ".join(words_of(name)): name for name in taught}
    end = next((n for n, term in enumerate(terms) if n and term.phrase in ("with", "for")), len(terms))
    for n in [*reversed(range(end)), *range(end, len(terms))]:
        if terms[n].name or not terms[n].phrase.isalpha():  # a number would be read as one of Google's categories
            continue
        word, both = terms[n].phrase, " ".join(term.phrase for term in terms[max(n - 1, 0) : n + 1])
        kind = next((own[key] for key in (both, both[:-1], word, word[:-1]) if key in own), None)
        if kind := kind or table.expect(both) or table.expect(word):
            family = (kind, *(name for name, parent in taught.items() if parent == kind))
            named = [Term(word, "class", family), *_IMPLIED.get(word, ())]
            return [*terms[:n], *named, *terms[n + 1 :]]
    return terms


class Wording:
    """Ranks products by the product of a share for each term. The values of one attribute are alternatives.

    titled: gives the sorted numbers of the products whose titles have a phrase.
    """

    def __init__(self, terms: Sequence[Term], titled: Callable[[str], np.ndarray]) -> None:
        self._terms, self._titled = terms, {term.phrase: titled(term.phrase) for term in terms}
        self._meaningful = any(term.name for term in terms)
        ages = {value for term in terms if term.name == "age_group" for value in term.values}
        shares = np.isin(AGE_GROUPS, [*ages]) if ages else np.where(np.isin(AGE_GROUPS, CHILDREN), _UNHEARD, 1)
        self._by_age, self._names_age = code_table({"age_group": shares}), bool(ages)
        self._scores: dict[int, np.ndarray] = {}

    def rough(self, shelf: Shelf, block: Block) -> np.ndarray:
        """Every row's score."""
        scores = np.ones(len(block.numbers), np.float32) if self._names_age else self._by_age.take(block.codes)
        any_word = np.full(len(block.numbers), self._meaningful)
        for name in dict.fromkeys(term.name for term in self._terms if term.name):
            scores *= np.minimum(sum(self._shares(name, shelf, block)), 1)
        for term in self._terms:
            if not term.name:
                any_word |= (has := self._has(term, block))
                least = np.float32(_WITHOUT if len(self._titled[term.phrase]) else _UNHEARD)
                scores *= np.maximum(has, least)
        self._scores[id(block)] = scores = scores - ~(any_word & (scores > 0)) * np.float32(2)
        return scores

    def keys(self, shelf: Shelf, block: Block, chosen: np.ndarray) -> np.ndarray:
        """What `rough` gave, which is exact."""
        return self._scores[id(block)][chosen]

    def score(self, key: float) -> float:
        """A key is a score, or negative for a product that has nothing to do with the query."""
        return key

    def _shares(self, name: str, shelf: Shelf, block: Block) -> Iterator[np.ndarray | np.floating]:
        for term in self._terms:
            if term.name != name:
                continue
            meant: np.ndarray | np.floating
            if name == "class":
                meant, by_title = np.float32(shelf[0] in term.values), _WITHOUT
            elif name == "age_group":
                meant, by_title = self._by_age.take(block.codes), _BY_TITLE
            else:  # never quite zero, so that `min_score=0` gives the nearest
                counts = sum(block.attributes[:, slot_of(name, value)].astype(np.float32) for value in term.values)
                meant, by_title = np.maximum(counts, np.float32(0.1)) / CERTAIN, _BY_TITLE
            exact = any(term.phrase.startswith(value) for value in term.values)  # "dresses", "long sleeves"
            untitled = meant * np.float32(1 if exact else _BY_SYNONYM)
            gain = by_title + (1 - by_title) * meant - untitled if len(self._titled[term.phrase]) else np.float32(0)
            yield untitled + self._has(term, block) * gain if gain.any() else untitled

    def _has(self, term: Term, block: Block) -> np.ndarray:
        numbers = self._titled[term.phrase]
        start, end = np.searchsorted(numbers, (block.products.min(), block.products.max() + 1))
        return np.isin(block.products, numbers[start:end])
