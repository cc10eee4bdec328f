"""Usage: python benchmarks/mazes.py PYTHON_WITH_MAZE_DATASET

Generates and solves depth-first mazes with both packages. Ours also writes, hashes and commits a
substrate and a corpus; the peer keeps its mazes in memory. Then measures memory on large builds.
"""

import tempfile

from measuring import describe, main, print_ratio, report_timing, run_side


def ours(side: str, count: str, algorithm: str = "backtracker", repeats: str = "3") -> None:
    from ehp_sn import build_corpus, build_substrate
    from ehp_sn.core.progress import console

    def build(records: int = int(count)) -> None:
        mazes = {"algorithm": algorithm, "height": side, "width": side, "record_count": records}
        cases = {"min_path_length": 1, "train": records, "validation": 0, "test": 0}
        with tempfile.TemporaryDirectory() as root:
            settings = [f"substrate.{name}={value}" for name, value in mazes.items()]
            parents = {"topology": build_substrate("maze-nd", overrides=settings, workspace=root)}
            settings = [f"task.{name}={value}" for name, value in cases.items()]
            build_corpus("mazehard", parents=parents, overrides=settings, workspace=root)

    console.quiet = True
    build(20)
    report_timing(build, int(repeats), 0)


def peer(rooms: str, count: str) -> None:
    from maze_dataset import LatticeMazeGenerators, MazeDataset, MazeDatasetConfig

    def generate(mazes: int = int(count)) -> None:
        algorithm = LatticeMazeGenerators.gen_dfs
        MazeDataset.generate(
            MazeDatasetConfig(name="b", grid_n=int(rooms), n_mazes=mazes, maze_ctor=algorithm)
        )

    generate(2)
    report_timing(generate, 1, 0)


def compare(python: str) -> None:
    for rooms, count in ((5, 2000), (15, 500)):
        side = 2 * rooms + 1
        print(f"{count} mazes of {side}×{side}:")
        own = run_side(__file__, "ours", side, count)
        print_ratio("maze-dataset", own, run_side(__file__, "peer", rooms, count, python=python))
    for count in (10_000, 100_000, 1_000_000):
        timing = run_side(__file__, "ours", 11, count, "random-walls", 1)
        print(f"{count} records of 11×11: {describe(timing)}")


if __name__ == "__main__":
    main(compare, {"ours": ours, "peer": peer}, __doc__)
