"""Runs every benchmark, or those named. Each also runs alone, as in python -m benchmarks.room."""

import argparse
import subprocess
import sys

BENCHMARKS = [
    "core",
    "analysis",
    "tables",
    "scenes",
    "live",
    "browser",
    "first_visit",
    "exports",
    "room",
    "features",
    "classroom",
]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", default=BENCHMARKS, help=f"any of {', '.join(BENCHMARKS)}")
failed_names = []
for name in parser.parse_args().parts:
    print(f"\n## {name}\n", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode:
        failed_names.append(name)
sys.exit(f"Failed: {', '.join(failed_names)}" if failed_names else 0)
