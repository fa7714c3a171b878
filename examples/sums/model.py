"""An ordinary solution. Each case is a count, and a line of that many numbers to add."""

for case in range(1, int(input()) + 1):
    input()
    print(f"Case #{case}: {sum(map(int, input().split()))}")
