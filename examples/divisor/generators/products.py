import sys
from random import Random

rng, size = Random(int(sys.argv[1])), int(sys.argv[2])
print(cases := rng.randint(1, 5))
for _ in range(cases):
    print(rng.randint(2, size + 2) * rng.randint(2, size + 2))
