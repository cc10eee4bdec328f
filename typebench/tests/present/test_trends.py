import csv
import io

from typebench.present.markdown import results_markdown
from typebench.present.spreadsheet import results_csv
from typebench.present.text import comparisons
from typebench.present.trends import trends


def test_versions_sort_as_versions_and_trends_reach_both_exports(make_run, make_results):
    versions = ["1.9.0", "1.10.0rc1", "1.10.0"]
    results = make_results(*(make_run(f"ty {version}", [1, 1]) for version in sorted(versions)))
    trend = results_markdown([results]).partition("## Trend: ty on shop")[2]
    rows = [line.split(" | ") for line in trend.splitlines() if line.startswith("| ty")]
    assert [(row[0], row[5]) for row in rows] == [(f"| ty {v}", "64 MiB") for v in versions]
    rows = csv.DictReader(io.StringIO(results_csv([results])))
    found = [(row["tool_version"], row["trend_order"], row["peak_bytes"]) for row in rows]
    assert found == [(version, str(at), str(2**26)) for at, version in enumerate(versions, 1)]


def test_two_settings_of_one_checker_are_no_trend(make_run, make_results):
    assert not trends(comparisons(make_results(make_run("ty 1", [1]), make_run("ty 1 -v", [2]))))
    assert trends(comparisons(make_results(make_run("ty 1 -v", [1]), make_run("ty 2 -v", [2]))))


def test_one_version_on_two_machines_is_no_trend(make_run, make_results):
    def found(machine):
        runs = [make_run("ty 1", [1]), make_run("ty 1", [1], day=2, machine=machine)]
        return trends([c for run in runs for c in comparisons(make_results(run))])

    assert (len(found("aaaa")), len(found("bbbb"))) == (1, 0)
