"""The calibration workload. Changing it makes stored calibration times incomparable."""

if __name__ == "__main__":
    table: dict[str, int] = {}
    state = 1
    for _ in range(300_000):
        state = (state * 1_103_515_245 + 12_345) % 2**31
        table[str(state % 100_003)] = state
    print(sorted(table.values())[len(table) // 2])
