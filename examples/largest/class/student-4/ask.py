input("How many? ")
print("The largest is", max(map(int, input().split())))
