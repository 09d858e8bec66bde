"""An action with very many findings takes little memory for each."""

import json

COUNT = 50_000
NAMES = [f"pkg/data/d{i // 1000}/file_number_{i}.txt" for i in range(COUNT)]

# A child starts with the peak of the process that forked it, so a small one must do the measuring.
MEASURE = """
import resource, subprocess, sys
assert subprocess.run(sys.argv[1:]).returncode in (0, 1)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def measure(project, folder):
    """Reads every name in a folder. Returns the peak in bytes, and how many findings there were."""
    spec = project.spec(f"sed 's|^|{folder}/|' list | xargs cat 2> /dev/null; true", ["list"])
    report = project.root / "report.json"
    result = project.spinney("run", spec, "--json", report, before=["python3", "-c", MEASURE])
    findings = json.loads(report.read_text())["findings"]
    return int(result.stdout), sum(finding["level"] != "note" for finding in findings)


def check_that_a_report_takes_little_more_than_a_diagnosis(project):
    project.run("xargs cat < list 2> /dev/null; true", ["list"], flags=["--record=r"])
    measured = ["python3", "-c", MEASURE]
    explained = project.spinney("explain", "r", "--path=list", before=measured)
    files = [f"--{name}=report.{name}" for name in ("json", "html", "junit")]
    reported = project.spinney("report", "r", *files, before=measured)
    assert f"{COUNT} warnings" in reported.stderr
    assert (int(reported.stdout) - int(explained.stdout.split()[-1])) / COUNT < 500


def test_undeclared_reads_and_misses_take_under_a_kilobyte_each(project):
    project.write({"pkg/BUILD": "", "list": "\n".join(NAMES)})
    without, count = measure(project, ".")
    assert count == 0
    project.write(dict.fromkeys(NAMES, ""))
    for folder in (project.workspace, "."):
        peak, count = measure(project, folder)
        assert count == COUNT
        assert (peak - without) / COUNT < 1000, folder
    check_that_a_report_takes_little_more_than_a_diagnosis(project)
