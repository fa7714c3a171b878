"""What `grade` and `judge` print."""

from statistics import median
from typing import TYPE_CHECKING

from pipeline.cli import terminal
from pipeline.common.words import counted

if TYPE_CHECKING:
    from pipeline.classroom.dry_run import DryRun
    from pipeline.classroom.gradebook import GradeSummary

_LEADERS = 10


def print_grades(summary: "GradeSummary | DryRun", *, quiet: bool, verbose: bool) -> int:
    """Print the summary, and return the exit code."""
    from pipeline.classroom.dry_run import DryRun

    if isinstance(summary, DryRun):
        people = len({pair.submission for pair in summary.pairs})
        terminal.heading(f"{counted(people, 'submission')} (layout: {summary.layout})")
        rows = [
            (who, test or "-", file or "-", why or "") for who, test, file, why in summary.pairs
        ]
        terminal.table(("Submission", "Test", "Handed in", ""), rows, "<<<<")
        return 0
    unjudged = [f"{each.submission}: {each.note}" for each in summary.scores if each.score is None]
    terminal.faults(
        unjudged, len(unjudged), verbose=verbose, where=str(summary.folder / "scores.csv")
    )
    if summary.checker_fault:
        terminal.error(summary.checker_fault)
    if not quiet:
        _print_scores(summary, verbose=verbose)
        if summary.hardest:
            terminal.say()
            terminal.table(("Most failed", "Case", "Failed by"), summary.hardest, "<>>")
        terminal.say()
        terminal.skipped(summary.skipped, verbose=verbose)
        terminal.say(f"Gradebook: {summary.folder / 'scores.csv'}; each case is in verdicts.csv")
        terminal.say(f"Feedback: {summary.folder / 'feedback'}")
    return 1 if summary.faults else 0


def _print_scores(summary: "GradeSummary", *, verbose: bool) -> None:
    flawless = sum(each.files_passed == each.files_total for each in summary.scores)
    scored = [each.score for each in summary.scores if each.score is not None]
    terminal.heading(
        f"{counted(len(summary.scores), 'submission')} (layout: {summary.layout}; "
        f"problem: {', '.join(summary.problems)})"
        + (f": median {median(scored):.1f}%, {flawless:,} passed every file" if scored else "")
    )
    ranked = sorted(summary.scores, key=lambda each: (-(each.score or 0), -each.files_passed))
    shown = ranked if verbose else ranked[:_LEADERS]
    rows = [
        (
            each.submission,
            "-" if each.score is None else f"{each.score:.1f}",
            f"{each.cases_passed:,}/{each.cases_total:,}",
            f"{each.files_passed:,}/{each.files_total:,}",
            (each.note or "")
            if verbose or len(each.note or "") <= 70
            else f"{(each.note or '')[:69]}…",
        )
        for each in shown
    ]
    terminal.table(("Submission", "Score", "Cases", "Files", "Note"), rows, "<>>><")
    if len(ranked) > len(shown):
        terminal.say(f"and {len(ranked) - len(shown):,} more; -v lists them")
