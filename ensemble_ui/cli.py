"""The `ensemble-playground` command."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

lazy from streamlit.web import cli as streamlit_cli

lazy from ensemble_ui.classroom.store import RECORDS_VARIABLE
lazy from ensemble_ui.export.site import SITE_PAGES, write_site
lazy from ensemble_ui.settings.form import UserFacingError
lazy from ensemble_ui.shell.network import CLASSROOM_HOST_VARIABLE, list_local_addresses
lazy from ensemble_ui.workshop.library import LESSONS_DIRECTORY_VARIABLE

PACKAGE_DIRECTORY = Path(__file__).parent
# `app.py` is inside this package in a wheel, and beside it in a checkout.
APP_PATH = (
    PACKAGE_DIRECTORY / "site" if (PACKAGE_DIRECTORY / "site").is_dir() else PACKAGE_DIRECTORY.parent
) / "app.py"


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ensemble-playground",
        description="Run Ensemble Playground. Streamlit's options, such as --server.port, are passed on.",
        epilog="`ensemble-playground site FOLDER` writes a course site that needs no server.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--classroom",
        nargs="?",
        const="",
        metavar="ADDRESS",
        help="listen on the local network, and show the address to join (found by itself, unless given)",
    )
    parser.add_argument("--lessons", type=Path, metavar="FOLDER", help="add the .toml lessons in this folder")
    parser.add_argument(
        "--records",
        type=Path,
        metavar="FOLDER",
        help="keep the records of live classes in this folder, instead of your user data folder",
    )
    return parser


def apply_options(arguments: Sequence[str] | None) -> list[str]:
    """Store this command's options in environment variables, and return the arguments for Streamlit."""
    parser = _build_parser()
    options, streamlit_arguments = parser.parse_known_args(arguments)
    if options.lessons:
        if not options.lessons.is_dir():
            parser.error(f"--lessons: {options.lessons} is not a folder")
        os.environ[LESSONS_DIRECTORY_VARIABLE] = str(options.lessons.resolve())
    if options.records:
        if options.records.is_file():
            parser.error(f"--records: {options.records} is a file, not a folder")
        os.environ[RECORDS_VARIABLE] = str(options.records.resolve())
    if options.classroom is None:
        return ["run", str(APP_PATH), *streamlit_arguments]

    addresses = [options.classroom] if options.classroom else list_local_addresses()
    if not addresses:
        parser.error("--classroom: this machine is on no network. Join the room's network or start a hotspot")
    os.environ[CLASSROOM_HOST_VARIABLE] = " ".join(addresses)
    return ["run", str(APP_PATH), "--server.address", "0.0.0.0", *streamlit_arguments]


def run_site_command(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="ensemble-playground site",
        description="Write every page's examples as plain files, which work from a disk or any file host.",
    )
    parser.add_argument("output_directory", type=Path, metavar="FOLDER")
    parser.add_argument(
        "--pages",
        nargs="+",
        choices=SITE_PAGES,
        default=SITE_PAGES,
        metavar="PAGE",
        help=f"write only these pages: {', '.join(SITE_PAGES)}",
    )
    options = parser.parse_args(arguments)
    try:
        for line in write_site(options.output_directory, options.pages):
            print(line, flush=True)
    except (UserFacingError, OSError) as error:
        parser.error(str(error))
    except KeyboardInterrupt:
        parser.exit(130, "The site is not complete. Run the command again to finish it.\n")


def main() -> None:
    # Windows encodes piped output in a code page, which lacks the QR code's blocks and most alphabets.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    if sys.argv[1:2] == ["site"]:
        run_site_command(sys.argv[2:])
    else:
        # A separate statement, so that --help exits before the lazy import of Streamlit.
        arguments = apply_options(None)
        streamlit_cli.main(arguments, prog_name="ensemble-playground")


if __name__ == "__main__":
    main()
