"""Gives each person on the roster their work: their own, their team's, or none."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from pipeline.classroom.lms.rosters import Person, Roster
from pipeline.classroom.matching import Matcher, is_named, may_be
from pipeline.classroom.sheets import bare
from pipeline.common.words import listed
from pipeline.judging.submissions import Submission

NOT_LISTED = "not on the roster"


def apply_roster(hand_ins: Sequence[Submission], roster: Roster, layout: str) -> list[Submission]:
    """Match by team, then by id, then by name. Whoever is left over gets a row too."""
    return _Enrolment(roster, layout).apply(hand_ins)


class _Enrolment:
    def __init__(self, roster: Roster, layout: str) -> None:
        self._roster, self._layout, self._matcher = roster, layout, Matcher(roster, layout)
        self._members: dict[str, list[Person]] = defaultdict(list)
        for person in (each for each in roster.people if each.group):
            self._members[bare(person.group or "")].append(person)
        self._own: list[tuple[Person, Submission]] = []
        self._teams: dict[str, list[Submission]] = defaultdict(list)  # handed in under its name
        self._unmatched: list[Submission] = []
        self._is_team_work = False  # Canvas's download shows it, but not who is in which team

    def apply(self, hand_ins: Sequence[Submission]) -> list[Submission]:
        teams = list(map(self._team_named, hand_ins))
        # Canvas names a team's work for one member too. On Moodle, that number is the team's.
        matches = [
            None if team and self._layout != "canvas" else self._matcher.by_id(each)
            for each, team in zip(hand_ins, teams, strict=True)
        ]
        taken = set(filter(None, matches))
        for each, team, match in zip(hand_ins, teams, matches, strict=True):
            people = [match] if match else [] if team else self._matcher.by_name(each, taken)
            if len(people) == 1:
                taken.update(people)
                self._add_own(people[0], each, team, is_by_id=bool(match))
            elif team:
                self._teams[team].append(each)
            else:
                self._unmatched.append(each.with_note(self._why_unmatched(each, people)))
        self._share_members_work()
        rows = [submission for _, submission in self._own]
        shared = {p: self._team_work(p) for p in self._roster.people if p not in taken}
        used = {id(each) for each in shared.values()}
        copies = {
            id(each) for own in self._teams.values() for each in own[1:] if self._layout == "canvas"
        }
        self._unmatched += [
            each.with_note(
                "several hand-ins are named for this team, or its members have their own"
            )
            for own in self._teams.values()
            for each in own
            if id(each) not in used | copies and each.roster_line is None
        ]
        rows += [
            self._as_member(p, work) if work else self._absent(p) for p, work in shared.items()
        ]
        return rows + self._unmatched

    def _team_named(self, hand_in: Submission) -> str | None:
        """A folder `Team 3` is the group `3`, and a folder `3` is that unless it is a person."""
        names = [bare(name) for name in (hand_in.name, *hand_in.aliases)]
        names += [name.removeprefix(word) for name in names[:1] for word in ("team", "group")]
        team = next((name for name in names if name in self._members), None)
        is_a_persons = self._matcher.namesakes(hand_in) or (
            not hand_in.lms_id and self._matcher.by_id(hand_in)
        )
        return None if is_a_persons else team

    def _add_own(
        self, person: Person, hand_in: Submission, team: str | None, *, is_by_id: bool
    ) -> None:
        is_canvas = self._layout == "canvas"
        is_teams = (
            is_canvas
            and is_by_id
            and (
                not is_named(person, hand_in.name) and person.name not in person.ids
                if self._matcher.has_numbers
                else bool(team) or not may_be(person, hand_in.name)
            )
        )
        keeps_name = not is_by_id or (
            hand_in.lms_id and not (is_canvas or self._matcher.is_blind(hand_in))
        )
        row = _for_person(hand_in, person, hand_in.name if keeps_name else person.name)
        if is_teams and person.group:
            row = _with_team(row, person)
            self._teams[bare(person.group)].append(row)
        elif (
            hand_in.lms_id
            and not self._matcher.is_blind(hand_in)
            and (is_teams or not may_be(person, hand_in.name))
        ):
            row = row.with_note(f"{hand_in.name} matches {person.name} by id alone")
            self._is_team_work |= is_teams
        self._own.append((person, replace(row, lms_id=hand_in.lms_id or row.lms_id)))

    def _why_unmatched(self, hand_in: Submission, people: Sequence[Person]) -> str:
        if people:
            return "the roster has several of this name; match them by hand"
        if self._matcher.has_numbers and self._matcher.namesakes(hand_in):
            return f"{NOT_LISTED} under this number; is the roster of another assignment or course?"
        return NOT_LISTED

    def _share_members_work(self) -> None:
        """One member may hand in for all. Where two of a group do, groups are just sections."""
        own = [(bare(p.group), work) for p, work in self._own if p.group and not work.team]
        counts = Counter(team for team, _ in own)
        are_teams = self._roster.has_teams or max(counts.values(), default=0) == 1
        for team, work in own if are_teams and self._layout != "canvas" else ():
            if counts[team] == 1 and team not in self._teams:
                self._teams[team].append(work)

    def _team_work(self, person: Person) -> Submission | None:
        """Once a Canvas course has concluded, there is a copy for each member."""
        work = self._teams.get(bare(person.group or ""), [])
        return work[0] if len(work) == 1 or (work and self._layout == "canvas") else None

    def _as_member(self, person: Person, work: Submission) -> Submission:
        notes = [note for note in work.notes if not note.startswith("the work of ")]
        row = _for_person(replace(work, notes=notes, email=None, aliases=()), person, person.name)
        is_a_members = work.roster_line is not None and not work.team
        return _with_team(row, person, f", handed in by {work.name}" if is_a_members else "")

    def _absent(self, person: Person) -> Submission:
        """Nobody is taken to have handed in nothing while their work may lie unmatched."""
        row, doubt = _for_person(Submission(person.name), person, person.name), None
        are_strangers = self._matcher.has_numbers and bool(self._own) and not self._members
        is_namesake = any(person in self._matcher.namesakes(each) for each in self._unmatched)
        nameless = [e for e in self._unmatched if not (are_strangers and e.lms_id) or is_namesake]
        if self._is_team_work:
            doubt = (
                "unmatched: Canvas names one member of each team, so give the roster a column "
                "named group"
            )
        elif nameless and self._roster.platform:
            doubt = f"unmatched: their work may be that of {listed([e.name for e in nameless], 3)}"
        elif person.has_handed_in:
            doubt = "unmatched: the roster says that they handed in, but the download lacks it"
        return replace(row.with_note(doubt), withheld=doubt) if doubt else row


def _for_person(hand_in: Submission, person: Person, name: str) -> Submission:
    return replace(
        hand_in,
        name=name,
        lms_id=next(iter(person.ids), None),
        late=person.late if hand_in.late is None and hand_in.files else hand_in.late,
        aliases=(*hand_in.aliases, *person.ids, person.name),
        roster_line=person.row.line,
    )


def _with_team(row: Submission, person: Person, ending: str = "") -> Submission:
    return replace(row.with_note(f"the work of {person.group}{ending}"), team=person.group)
