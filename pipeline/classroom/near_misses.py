"""Finds each submission's near misses, and the option that would accept a class's."""

from collections import Counter
from collections.abc import Sequence

from pipeline.checking.failed_runs import file_verdict
from pipeline.checking.near_misses import OTHER_TEXT, NearMiss, find_near_miss, words_of
from pipeline.checking.verdicts import Verdict
from pipeline.classroom.marked import KEPT_BYTES, Marked, Printed
from pipeline.common.words import counted
from pipeline.judging.answer_keys import KeyedTest

_WRONG = (Verdict.WA, Verdict.PE, Verdict.MISSING, Verdict.EXTRA)


class NearMisses:
    def __init__(self, tests: Sequence[KeyedTest]) -> None:
        self._tests, self._answers = tests, [test.key.text or b"" for test in tests]
        self._rivals = words_of([part or b"" for test in tests for part in test.key.parts[:100]])
        self._options: Counter[str] = Counter()  # how many submissions each would help

    def find(self, marked: Marked) -> dict[int, NearMiss]:
        """Return them by the test's index. A checker's rejection may have any cause."""
        wrong = {
            index: printed
            for index, each in enumerate(marked.marks)
            if not (each.passed or each.decision)
            and file_verdict(each) in _WRONG
            and (printed := marked.printed(index))
            and len(printed.output) < KEPT_BYTES
        }
        found = {
            index: miss
            for index, printed in wrong.items()
            if (miss := find_near_miss(self._answers[index], printed.output, self._rivals))
        }
        if options := [each.options for each in found.values() if each.options]:
            self._options.update(each for each in options[0] if all(each in o for o in options))
        return found | self._swapped(wrong)

    def _swapped(self, wrong: dict[int, Printed]) -> dict[int, NearMiss]:
        files = {index: each for index, each in wrong.items() if each.file and len(wrong) > 1}
        owners = {self._answers[index].strip(): index for index in files}
        meant = {index: owners.get(each.output.strip()) for index, each in files.items()}
        return {
            index: NearMiss(
                f"{files[index].file} and {files[other].file} seem to be swapped: "
                "each holds the right answer to the other's test."
            )
            for index, other in meant.items()
            if other is not None and other != index and meant[other] == index
        }

    def hint(self, submissions: int) -> str | None:
        """Name the option that would accept the most near misses, if they are many."""
        exact = {name: count for name, count in self._options.items() if name != OTHER_TEXT}
        option = max(exact, key=exact.__getitem__, default=OTHER_TEXT)
        count, amid = self._options[option], self._options[OTHER_TEXT]
        if max(count, amid) < min(2, submissions / 4):
            return None
        form = "amid prompts or other text" if amid else "in another spelling, such as 7.0 for 7"
        opening = f"{counted(max(count, amid), 'submission')} gave right answers {form}"
        if option == OTHER_TEXT:
            return f"{opening}; {option} drops such text before comparing."
        if count < amid:
            return f"{opening}; {option} would accept {count:,}, and {OTHER_TEXT} drops any text."
        opening += " or in another spelling" if 0 < amid < count else ""
        return f"{opening}; {option} would accept them."
