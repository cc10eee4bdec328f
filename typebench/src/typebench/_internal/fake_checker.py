"""A checker that does as it is told: prints a summary, sleeps, exits or dies."""

import argparse
import json
import os
import sys
import time
from pathlib import Path


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for count in ("--exit-code", "--diagnostics", "--files", "--signal"):
        parser.add_argument(count, type=int, default=0)
    parser.add_argument("--sleep", type=float, default=0)
    parser.add_argument("--fail-after-runs", type=int, default=sys.maxsize)
    parser.add_argument("--state-file", type=Path, help="counts the invocations")
    options = parser.parse_args()

    if options.state_file:
        earlier = int(options.state_file.read_text()) if options.state_file.exists() else 0
        options.state_file.write_text(str(earlier + 1))
        if earlier >= options.fail_after_runs:
            print(f"fake checker failing after {earlier} runs", file=sys.stderr)
            return 2
    time.sleep(options.sleep)
    if options.signal:
        os.kill(os.getpid(), options.signal)
    print(json.dumps({"diagnostics": options.diagnostics, "files": options.files}))
    return options.exit_code


if __name__ == "__main__":
    sys.exit(main())
