"""Questions as vectors, and groups of like ones. Nothing here looks at a score, so the groups can be tested fairly."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

LONGEST_QUESTION = 400  # characters that are read of each
_DIMENSIONS, _MOST_FEATURES, _MOST_CENTRES = 150, 20_000, 1500
_NEIGHBOURHOODS = (8, 16, 32, 64, 128, 256)
_LEAST_SHARING = 3
# Thai, Lao, Tibetan, Burmese, Khmer, kana and Han.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
# Python's `\w` lacks combining marks, and so would cut Arabic and Indian words apart.
_LETTER = rf"(?:(?![{_UNSPACED}])[^\W\d_]|[\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0970-\u0dff])"
_WORD = re.compile(rf"[{_UNSPACED}]+|{_LETTER}+(?:'{_LETTER}+)?")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_MARKUP = re.compile(r"</?[a-z][^<>]*>|https?://[!-~]+|&[a-z]+;|\b(?=[a-z-]*\d)[a-z\d-]{4,}\b", re.ASCII)
_SPELLINGS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss", "'": ""})
Words = tuple[str, ...]
T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Space:
    """Each matrix has a row or, in `groups`, a column for each question."""

    vectors: sparse.csr_matrix  # TF-IDF, of length 1
    topics: NDArray[np.float32]  # the same in few dimensions, where words that go together are alike
    groups: sparse.csr_matrix  # a row of ones for each group


def shortened(question: str) -> str:
    """Keep a long question's start and end, since what is asked may follow a pasted text."""
    half = LONGEST_QUESTION // 2
    return question if len(question) <= LONGEST_QUESTION else f"{question[: half - 1]}\n{question[-half:]}"


def words_of(question: str) -> Words:
    """Split into words, without numbers, ids and markup. A run of a script without spaces stays whole."""
    text = unicodedata.normalize("NFKC", shortened(question)).lower().replace("\u2019", "'")
    return tuple(_WORD.findall(_MARKUP.sub(" ", text)))


def is_unspaced(word: str) -> bool:
    return bool(_IS_UNSPACED.match(word))


def build(questions: Sequence[Words]) -> Space | None:
    """Place different questions. None if they share too little to be compared."""
    terms = _counted(questions, _terms)
    if terms.shape[1] < 2:
        return None
    blocks = [TfidfTransformer(sublinear_tf=True).fit_transform(each) for each in (terms, _pieces(questions))]
    vectors = normalize(sparse.hstack(blocks, format="csr", dtype=np.float32))
    left, scale, _ = randomized_svd(vectors, min(_DIMENSIONS, *vectors.shape), n_iter=2, random_state=0)
    topics = normalize(left * scale)
    by_term = terms.T.tocsr()
    groups = sparse.vstack([by_term[by_term.getnnz(axis=1) >= _LEAST_SHARING], *_neighbourhoods(topics)], format="csr")
    return Space(vectors=vectors, topics=topics, groups=groups)


def _terms(words: Words) -> list[str]:
    """Words and pairs of them; without spaces, every two and three characters."""
    spaced = [word.translate(_SPELLINGS) for word in words if not is_unspaced(word)]
    runs = (word for word in words if is_unspaced(word))
    return [*spaced, *map(" ".join, pairwise(spaced)), *(each for run in runs for each in _grams(run, (2, 3)))]


def _pieces(questions: Sequence[Words]) -> sparse.csr_matrix:
    """Count the parts of words, which join compounds, endings and typos. Each word is cut up only once."""
    reader = CountVectorizer(analyzer=list, binary=True, dtype=np.float32)
    has_word = reader.fit_transform(questions)
    counts = (has_word @ _counted(list(reader.get_feature_names_out()), _pieces_of, least=1)).tocsc()
    shared = counts.getnnz(axis=0)
    commonest = np.argsort(-shared, kind="stable")[:_MOST_FEATURES]
    return counts[:, commonest[shared[commonest] >= min(2, shared.max())]].tocsr()


def _pieces_of(word: str) -> Iterable[str]:
    return _grams(word, (1, 2)) if is_unspaced(word) else _grams(f" {word.translate(_SPELLINGS)} ", (3, 4))


def _grams(text: str, lengths: tuple[int, ...]) -> list[str]:
    return [text[start : start + length] for length in lengths for start in range(len(text) - length + 1)]


def _counted(texts: Sequence[T], parts: Callable[[T], Iterable[str]], least: int = 2) -> sparse.csr_matrix:
    most = _MOST_FEATURES if least > 1 else None
    counter = CountVectorizer(analyzer=parts, binary=True, min_df=least, max_features=most, dtype=np.float32)
    try:
        return counter.fit_transform(texts)
    except ValueError:  # no part is left
        return sparse.csr_matrix((len(texts), 0), dtype=np.float32)


def _neighbourhoods(topics: NDArray[np.float32]) -> list[sparse.csr_matrix]:
    """Group the questions that are nearest to each of the first ones, at several sizes."""
    count = len(topics)
    sizes = [size for size in _NEIGHBOURHOODS if size <= count // 2]
    if not sizes:
        return []
    distances = -topics[:_MOST_CENTRES] @ topics.T
    near = np.argpartition(distances, sizes[-1], axis=1)[:, : sizes[-1]]
    near = np.take_along_axis(near, np.argsort(np.take_along_axis(distances, near, axis=1), kind="stable"), axis=1)
    groups = []
    for size in sizes:
        # Large ones overlap, so fewer centres reach them all, and the correction for many tests is milder.
        members = near[: max(8 * count // size, 1), :size]
        starts = np.arange(len(members) + 1) * size
        groups.append(
            sparse.csr_matrix((np.ones(members.size, np.float32), members.ravel(), starts), (len(members), count))
        )
    return groups
