"""What a run gets besides its standard input."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from pipeline.common.digests import fingerprint, sha256
from pipeline.engine.jobs import Shared


@dataclass(frozen=True, repr=False)
class RunSetup(Shared):
    arguments: tuple[str, ...] = ()
    files: Mapping[str, bytes] = field(default_factory=dict)  # put in its working folder
    paths: tuple[str, ...] = ()  # in that folder; passed in full, before the arguments
    input_file: str | None = None
    output_file: str | None = None
    is_read_only: bool = False

    @cached_property
    def digest(self) -> str:
        files = {name: sha256(content) for name, content in self.files.items()}
        return fingerprint(vars(self) | {"files": files})

    def __repr__(self) -> str:
        return f"RunSetup({self.digest})"

    def __hash__(self) -> int:
        return hash(self.digest)

    @property
    def has_files(self) -> bool:
        return bool(self.files or self.paths or self.input_file or self.output_file)


NO_SETUP = RunSetup()
