"""`--version`."""

from pipeline.builtin import registry


def kernels_compiled() -> bool:
    return all(registry.load(problem_id).kernel for problem_id in registry.IDS)
