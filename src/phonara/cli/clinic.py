"""Commands about the web app, its staff and its store."""

import getpass
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

import phonara
from phonara.cli.options import Jobs, Trusted
from phonara.cli.terminal import show, tell
from phonara.core.extras import require_extra
from phonara.core.files import check_outputs, write_atomically

if TYPE_CHECKING:
    from phonara.clinic.database import Store

staff = typer.Typer(help="Who may sign in to the web app.", no_args_is_help=True)
store = typer.Typer(help="Export, back up or restore the web app's store.", no_args_is_help=True)

Folder = Annotated[
    Path | None,
    Option(
        "--store",
        metavar="DIR",
        envvar="PHONARA_STORE",
        help="The store; by default in your data folder.",
    ),
]
ModelFile = Annotated[
    Path | None,
    Option("--model", metavar="FILE", help="A model from phonara train, for estimates."),
]
Name = Annotated[str, Argument(metavar="NAME")]


def command_line_user() -> str:
    """Who acts, for the audit trail."""
    try:
        return f"{getpass.getuser()} (command line)"
    except (KeyError, OSError):  # a container's user may have no name
        return "(command line)"


def _folder(given: Path | None) -> Path:
    require_extra("web")
    from platformdirs import user_data_path

    return given or user_data_path("phonara", appauthor=False) / "store"


@contextmanager
def opened_store(given: Path | None, create: bool = False) -> Iterator["Store"]:
    folder = _folder(given)
    from phonara.clinic.database import Store

    with closing(Store(folder, create=create)) as opened:
        yield opened


def serve(
    port: Annotated[int, Option(metavar="N", help="0 takes any that is free.")] = 8000,
    folder: Folder = None,
    model: ModelFile = None,
    trusted: Trusted = None,
    public_url: Annotated[
        str | None, Option(metavar="URL", help="The https address of a proxy in front.")
    ] = None,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Listen here; beyond loopback needs --public-url.")
    ] = "127.0.0.1",
    jobs: Jobs = -1,
) -> None:
    """Run the web app, for staff and for patients who record at home."""
    require_extra("web")
    from phonara.clinic.access import staff_names
    from phonara.web.app import create_app, listen, run

    processes = jobs if jobs > 0 else min(os.cpu_count() or 1, 4)
    trained = phonara.open_model(model, trusted=trusted or ()) if model else None
    with (
        listen(host, port, public_url) as listening,
        opened_store(folder, create=True) as opened,
        opened.serving(),
    ):
        app = create_app(opened, model=trained, public_url=public_url, jobs=processes)
        with opened.reading() as connection:
            has_staff = bool(staff_names(connection))
        if not has_staff and sys.stdin.isatty():
            add(typer.prompt("Nobody can sign in yet. Your name"), folder)
        elif not has_staff:
            tell(
                f"Nobody can sign in yet. Run: phonara staff add NAME --store {opened.folder}",
                "yellow",
            )
        address, port = listening.getsockname()[:2]
        local = f"http://{f'[{address}]' if ':' in address else address}:{port}"
        tell(
            f"Serving {opened.folder} at {local}{f' for {public_url}' if public_url else ''}. "
            "Ctrl-C stops it.",
            "bold",
        )
        run(app, listening)


@staff.command()
def add(name: Name, folder: Folder = None) -> None:
    """Add someone, or give them a new password. It is asked for, or read from standard input."""
    with opened_store(folder, create=True) as opened:
        from phonara.clinic.access import set_password

        if sys.stdin.isatty():
            password = typer.prompt(
                "Password, of 12 characters or more", hide_input=True, confirmation_prompt=True
            )
        else:
            password = sys.stdin.readline().rstrip("\r\n")
        with opened.writing() as connection:
            set_password(connection, name, password)
    tell("They can now sign in.")


@staff.command()
def remove(name: Name, folder: Folder = None) -> None:
    """Take away someone's access at once."""
    with opened_store(folder) as opened, opened.writing() as connection:
        from phonara.clinic.access import remove_staff

        remove_staff(connection, name)


@staff.command("list")
def list_staff(folder: Folder = None) -> None:
    """Name everyone who can sign in."""
    with opened_store(folder) as opened, opened.reading() as connection:
        from phonara.clinic.access import staff_names

        show("\n".join(staff_names(connection)))


@store.command()
def export(
    kind: Annotated[
        Literal["recordings", "visits", "fhir"], Argument(help="Two CSVs, or a FHIR bundle.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE")],
    folder: Folder = None,
    model: ModelFile = None,
    trusted: Trusted = None,
) -> None:
    """Write the recordings' measures, the visits, or everything as FHIR. Names are left out."""
    with opened_store(folder) as opened:
        from phonara.workflows.clinic import export as export_text

        check_outputs([output], [*opened.folder.iterdir(), model])
        write_atomically(
            output,
            export_text(
                opened, kind, phonara.open_model(model, trusted=trusted or ()) if model else None
            ),
            private=True,
        )
    tell(f"Wrote {output}")


@store.command()
def backup(file: Annotated[Path, Argument(metavar="FILE")], folder: Folder = None) -> None:
    """Copy the whole store to one file, even while the server runs."""
    with opened_store(folder) as opened:
        opened.back_up(file)
    tell(f"Wrote {file}. It holds names and voices, unencrypted.")


@store.command()
def restore(file: Annotated[Path, Argument(metavar="FILE")], folder: Folder = None) -> None:
    """Make a new store from a backup."""
    target = _folder(folder)
    from phonara.clinic.database import restore as restore_store

    restore_store(file, target)
    tell(f"Restored into {target}. Patients erased and links revoked since the backup are back.")
