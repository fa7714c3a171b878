for case in range(1, int(input()) + 1):
    number = int(input())
    print(f"Case #{case}:", next(each for each in range(2, number) if number % each == 0))
