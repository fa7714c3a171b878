"""`generate`: a test set with its answers. The same seed gives the same bytes."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from pipeline.common.progress import Progress
from pipeline.engine.scheduling import run_in_order
from pipeline.options.declarations import GenerateOptions
from pipeline.options.option import as_path, check_count, command
from pipeline.options.resolve import open_task
from pipeline.solving.generated_inputs import InputMaker
from pipeline.solving.test_plan import choose_families, plan_files
from pipeline.store.folder import open_run_folder
from pipeline.store.run import Run

_USUAL_CASES = 20


@dataclass(frozen=True)
class GenerateSummary:
    folder: Path
    files: list[str]
    cases: int


@command
def generate(**options: Unpack[GenerateOptions]) -> Run:
    """Write a test set for `problem`, as `casewise generate` does. It is in the run's `path`."""
    return Run(run(options, Progress()).folder)


def run(options: GenerateOptions, progress: Progress) -> GenerateSummary:
    asked = options["family"] or ()
    asked = [asked] if isinstance(asked, str) else list(asked)
    size = None if options["size"] is None else str(options["size"])
    with open_task(options, (), progress) as (task, backend):
        maker = InputMaker.of(task)
        families = choose_families(maker, asked, has_size=bool(size))
        most = maker.generator.most_cases
        files = options["files"] or len(families)
        cases = (most or _USUAL_CASES) if options["cases"] is None else options["cases"]
        check_count("--cases", cases, most or 1_000_000)
        jobs = plan_files(maker, families, size, options["seed"], files, cases)
        out, paths = as_path(options["out"]), [Path(maker.name)]
        with open_run_folder(out, "generate", paths, force=options["force"]) as folder:
            progress.start("Generating", files, "files")
            made: Iterator[tuple[str, tuple[bytes, bytes]]]
            made, written = run_in_order(((job.name, job) for job in jobs), backend), []
            for name, texts in made:
                for ending, text in zip((".in", ".ans"), texts, strict=True):
                    written.append((name + ending, file := folder.new_file()))
                    file.write(text)
                progress.advance(1, 1)
            folder.check_room(written)
            settings = {key: dict(options)[key] for key in ("seed", "files", "cases")}
            settings |= {"family": asked, "size": size}
            folder.begin("generate", paths, settings, resume=False)
            for name, file in written:
                folder.put(name, file)
            folder.finish(faults=0)
    return GenerateSummary(folder.path, [name for name, _ in written[::2]], files * cases)
