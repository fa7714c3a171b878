for case in range(1, int(input()) + 1):
    number = int(input())
    below = [each for each in range(1, number) if number % each == 0 and each * each < number]
    print(f"Case #{case}:", below[-1])
