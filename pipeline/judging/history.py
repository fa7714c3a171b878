"""The runs of earlier commands, and when one of them may stand for a new run."""

from dataclasses import dataclass
from typing import NamedTuple

from pipeline.judging.runs import Check, Run
from pipeline.programs.execution import MIB, Ending, Execution
from pipeline.store.run_log import RunLog


class EarlierRun(NamedTuple):
    run: Run
    is_repeated: bool


@dataclass(frozen=True)
class History:
    """A run's key stands for its program, its input and its time and memory limits."""

    log: RunLog

    def has(self, key: str, check: Check) -> bool:
        record = self.log.earlier(key)
        if record is None:
            return False
        # The output limit follows the answer. Another one matters only to a run that met it.
        limits = {check.output_bytes, record["output_limit"]}
        return len(limits) == 1 or record["output_bytes"] <= min(limits)

    def find(self, key: str, check: Check) -> EarlierRun | None:
        record = self.log.earlier(key)
        if record is None or not self.has(key, check):
            return None
        fields = record["execution"]
        execution = Execution(**fields | {"ending": Ending(fields["ending"])})
        run = Run(execution, self.log.output(record), record["output"], record["output_bytes"])
        return EarlierRun(run, record["repeated"])

    def add(self, key: str, check: Check, run: Run, *, is_repeated: bool) -> None:
        # An output far larger than the answer, even compressed, is cheaper to print again.
        is_large = len(run.packed_output) >= MIB + 2 * len(check.key.text or b"")
        if is_large or run.execution.ending is Ending.NOT_RUN:
            return
        fields = {name: value for name, value in vars(run.execution).items() if name != "output"}
        record = {
            "key": key,
            "execution": fields if run.execution.exit_code else fields | {"errors": ""},
            "output": run.output_digest,
            "output_bytes": run.output_bytes,
            "output_limit": check.output_bytes,
            "repeated": is_repeated,
        }
        self.log.append(record, run.packed_output)
