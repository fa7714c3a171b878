"""Reads the points and groups of a Polygon testset."""

from collections import defaultdict
from collections.abc import Mapping
from xml.etree.ElementTree import Element

from pipeline.packages.settings import Settings, as_number
from pipeline.packages.stages import Stage
from pipeline.tasks.groups import Grading, GroupTest, TestGroup


def read_groups(
    testset: Element, tests: Mapping[str, Element], file: str, settings: Settings
) -> Grading:
    declared = {group.get("name", ""): group for group in testset.iterfind("groups/group")}

    def points(element: Element) -> float:
        return as_number(element.get("points", 0), file, "points")

    if not any(map(points, (*tests.values(), *declared.values()))):
        return Grading(TestGroup("", tuple(map(GroupTest, tests)), stops_at_reject=True))
    members = defaultdict(list)
    for name, test in tests.items():
        members[test.get("group", "")].append(GroupTest(name, points(test)))
    groups: list[TestGroup] = []
    for name, own in members.items():
        group = declared.get(name, Element("group"))
        policy, most = group.get("points-policy", "each-test"), sum(test.points for test in own)
        requires = tuple(
            each.get("group", "") for each in group.iterfind("dependencies/dependency")
        )
        if policy not in ("each-test", "complete-group"):
            settings.refuse(Stage.SCORE, file, f"points-policy {policy}")
        if not set(requires) <= {each.name for each in groups}:
            settings.refuse(Stage.SCORE, file, f"group {name}'s dependency on a later group")
        if policy == "complete-group":
            groups.append(
                TestGroup(name, tuple(own), "pass-fail", points(group) or most, requires, True)
            )
        else:
            groups.append(TestGroup(name or "tests", tuple(own), "sum", most, requires))
    root = TestGroup("", tuple(groups), max_points=sum(group.max_points for group in groups))
    return Grading(root, True, tuple(group.name for group in groups))
