"""Finding signs of copying in a class. Files meet only through the rare traits that they share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations

from sheetfit.grading.copying.stamps import Stamp
from sheetfit.grading.copying.traits import KEYS_OWN, LABEL, MISTAKE, SHEETS, Profile, Trait
from sheetfit.grading.scoring.marks import SharedWork, Similarity, SubmissionResult
from sheetfit.grading.scoring.wording import Words
from sheetfit.grading.submissions.roster import letters

# A trait is rare if no more than half of the class has it, within these bounds on that number.
_FEWEST_HOLDERS, _MOST_HOLDERS = 5, 12
_ENOUGH = 4.0  # the weight of about twelve words, of two odd mistakes, or of eight formulas
_MOST_FOR_LABELS = 2.0  # so that labels alone are never enough
_COPIED_SHARE = 0.6  # of the lighter file's rare traits; both may have pasted the same question
_FEWEST_OTHERS, _FEWEST_KEY_LABELS = 3, 8  # that show that the labels were not handed out
_QUOTED, _LISTED = 3, 40  # shared traits in the sentence of evidence, and beside it


def signs_of_copying(
    results: Sequence[SubmissionResult],
    profiles: Mapping[str, Profile],
    handouts: Iterable[Stamp],
    key_checksum: str,
    words: Words,
) -> list[Similarity]:
    """The signs in a class. It also sets each result's `data_of`."""
    marked = [result for result in results if result.file in profiles]
    finder = _SignFinder(marked, profiles, words)
    keys = list(finder.copies_of_the_key(key_checksum))
    return [
        *keys,
        *finder.copies_of_its_labels({file for sign in keys for file in sign.files}),
        *finder.identical_files(key_checksum),
        *finder.others_data(handouts),
        *finder.shared_work(),
    ]


class _SignFinder:
    """Compares a class's profiles, with a method for each sign of copying."""

    def __init__(
        self, results: list[SubmissionResult], profiles: Mapping[str, Profile], words: Words
    ) -> None:
        self._results = {result.file: result for result in results}
        self._profiles = {file: profiles[file] for file in self._results}
        self._words = words
        self._most_holders = min(max(len(results) // 2, _FEWEST_HOLDERS), _MOST_HOLDERS)
        holders = _grouped((t.fingerprint, f) for f, p in self._profiles.items() for t in p.traits)
        self._holders = holders
        self._rare = {
            file: {
                t.fingerprint: t
                for t in p.traits
                if len(holders[t.fingerprint]) <= self._most_holders
            }
            for file, p in self._profiles.items()
        }

    def copies_of_the_key(self, checksum: str) -> Iterator[Similarity]:
        same = [file for file, result in self._results.items() if result.checksum == checksum]
        if same:
            yield Similarity(same, "key", self._words("evidence-key-file"))
        most = max(len(self._results) // 2, 1)  # what most of a class has was handed out
        for file, result in self._results.items():
            own = [t for t in self._profiles[file].traits if t.kind == KEYS_OWN]
            own = [trait for trait in own if len(self._holders[trait.fingerprint]) <= most]
            if result.checksum != checksum and sum(trait.weight for trait in own) >= 1:
                evidence = self._words("evidence-key", examples=self._examples(own))
                shared = [SharedWork(trait.text, [trait.place]) for trait in own[:_LISTED]]
                yield Similarity([file], "key", evidence, shared)

    def copies_of_its_labels(self, found: set[str]) -> Iterator[Similarity]:
        """Faultless files with all of the key's labels, if nobody else has many of those."""
        alike = [file for file, profile in self._profiles.items() if not profile.lacked_labels]
        others = [set(p.lacked_labels) for p in self._profiles.values() if p.lacked_labels]
        if len(others) < max(_FEWEST_OTHERS, 2 * len(alike)):
            return
        unknown = sorted(set.intersection(*others))
        for file in alike:
            is_faultless = not self._results[file].to_fix and file not in found
            if len(unknown) >= _FEWEST_KEY_LABELS and is_faultless:
                yield Similarity([file], "key", self._words("evidence-labels", count=len(unknown)))

    def identical_files(self, key_checksum: str) -> Iterator[Similarity]:
        """Files that are the same to the byte, unless they may be the untouched hand-out."""
        groups = _grouped((result.checksum, file) for file, result in self._results.items())
        groups.pop(key_checksum, None)
        for files in groups.values():
            has_work = any(mark.found for mark in self._results[files[0]].items)
            has_work |= bool(self._results[files[0]].written)
            is_most = len(files) > max(len(self._results) // 2, _FEWEST_HOLDERS)
            if has_work and not is_most and self._are_several_students(files):
                yield Similarity(files, "identical", self._words("evidence-same-file"))

    def others_data(self, handouts: Iterable[Stamp]) -> Iterator[Similarity]:
        """Files with the data of another's hand-out, or with the same invented data."""
        stamps = [*(p.stamp for p in self._profiles.values() if p.stamp), *handouts]
        names = _grouped((column, stamp.student) for stamp in stamps for column in stamp.columns)
        for file, profile in self._profiles.items():
            owners = Counter(name for column in profile.columns for name in set(names[column]))
            ranked = [count for _, count in owners.most_common(2)]
            is_clear = bool(ranked) and ranked[1:] != ranked[:1]
            self._results[file].data_of = owners.most_common(1)[0][0] if is_clear else None
        owned = [result for result in self._results.values() if result.data_of]
        named = [result for result in owned if _is_named(result, result.data_of or "")]
        names_tell = 2 * len(named) >= len(owned)
        for owner, files in _grouped((r.data_of or "", r.file) for r in owned).items():
            if self._are_several_students(files):
                yield Similarity(files, "data", self._words("evidence-data-shared", student=owner))
            elif self._is_anothers(files[0], owner, names_tell):
                yield Similarity(files, "data", self._words("evidence-data-of", student=owner))
        invented = _grouped(
            (" ".join(profile.columns), file)
            for file, profile in self._profiles.items()
            if profile.has_invented_data and not self._results[file].data_of
        )
        for files in invented.values():
            is_rare = len(files) <= min(max(len(self._results) // 2, 2), _MOST_HOLDERS)
            if is_rare and self._are_several_students(files):
                yield Similarity(files, "data", self._words("evidence-data-same"))

    def shared_work(self) -> Iterator[Similarity]:
        """Files that share enough rare traits. Those that share all of them make one group."""
        traits_of = {
            f: [t for t in rare.values() if t.kind != KEYS_OWN] for f, rare in self._rare.items()
        }
        alike = _grouped(
            (" ".join(sorted(trait.fingerprint for trait in traits)), file)
            for file, traits in traits_of.items()
            if _weight(traits) >= _ENOUGH
        )
        groups = {files[0]: files for files in alike.values()}
        for first, files in groups.items():
            is_one_file = len({self._results[file].checksum for file in files}) == 1
            if not is_one_file and self._are_several_students(files):
                yield self._similarity(files, "identical", traits_of[first])
        shared: dict[tuple[str, str], list[Trait]] = defaultdict(list)
        holders = _grouped((t.fingerprint, first) for first in groups for t in traits_of[first])
        for fingerprint, firsts in holders.items():
            for one, other in combinations(firsts, 2):
                shared[one, other].append(self._rare[one][fingerprint])
        for (one, other), traits in shared.items():
            files = groups[one] + groups[other]
            if _weight(traits) < _ENOUGH or not self._are_several_students(files):
                continue
            mistakes = [trait for trait in traits if trait.kind == MISTAKE]
            lighter = min(_weight(traits_of[one]), _weight(traits_of[other]))
            if _weight(mistakes) >= _ENOUGH:
                yield self._similarity(files, "mistakes", mistakes)
            elif _weight(traits) >= _COPIED_SHARE * lighter:
                yield self._similarity(files, "work", traits)

    def _similarity(self, files: list[str], kind: str, traits: list[Trait]) -> Similarity:
        traits = sorted(traits, key=lambda trait: -trait.weight)
        evidence = self._words(
            f"evidence-{kind}", count=len(traits), examples=self._examples(traits)
        )
        shared = [
            SharedWork(trait.text, [self._rare[file][trait.fingerprint].place for file in files])
            for trait in traits[:_LISTED]
        ]
        return Similarity(files, kind, evidence, shared)

    def _examples(self, traits: list[Trait]) -> str:
        return self._words.listing([self._quoted(trait) for trait in traits[:_QUOTED]])

    def _quoted(self, trait: Trait) -> str:
        return self._words("same-sheets" if trait.kind == SHEETS else "quotation", text=trait.text)

    def _are_several_students(self, files: list[str]) -> bool:
        return len({self._results[file].sender.identity for file in files}) > 1

    def _is_anothers(self, file: str, owner: str, names_tell: bool) -> bool:
        """Whether a file that has the owner's data is known to come from someone else."""
        stamp = self._profiles[file].stamp
        if _is_named(self._results[file], owner):
            return False
        return names_tell or (stamp is not None and stamp.student != owner)


def _is_named(result: SubmissionResult, student: str) -> bool:
    """Whether the file's path has the student's first and last name, in any order."""
    parts = [letters(part) for part in re.split(r"[\s,]+", student)]
    return all(part in letters(result.file) for part in (parts[0], parts[-1]))


def _weight(traits: Sequence[Trait]) -> float:
    labels = sum(trait.weight for trait in traits if trait.kind == LABEL)
    return sum(t.weight for t in traits if t.kind != LABEL) + min(labels, _MOST_FOR_LABELS)


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key, member in pairs:
        groups[key].append(member)
    return groups
