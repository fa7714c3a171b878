import pipeline


class Sums(pipeline.Problem):
    label = "Case #{}: "

    def split(self, text: str) -> list[str]:
        lines = text.splitlines()
        return ["\n".join(lines[at : at + 2]) for at in range(1, len(lines), 2)]

    def solve(self, case: str) -> int:
        return sum(map(int, case.split()[1:]))
