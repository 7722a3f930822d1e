"""`python -m pipeline COMMAND`: what is not a Luigi task."""

import argparse
from pathlib import Path

from luigi.cmdline_parser import CmdlineParser

from annotation.studio.settings import StudioSettings
from generation.settings import DecodingSettings
from pipeline.cache.cleaning import clean
from pipeline.command import Command
from pipeline.status import describe_stages
from runtime.errors import InputError


def status(run: Command, _: argparse.Namespace) -> None:
    """Show the campaign's progress and which stages are stale."""
    print(run.choices.describe(), end="\n\n")
    if run.choices.project:
        from annotation.studio.progress import describe_campaign

        try:
            print(describe_campaign(run.choices.project), end="\n\n")
        except InputError as error:
            print(error, end="\n\n")
    print(describe_stages(run))


def studio(run: Command, _: argparse.Namespace) -> None:
    """Start Label Studio, installing it on first use."""
    from annotation.studio.server import serve

    serve(run.invocation.settings(StudioSettings))


def label(run: Command, arguments: argparse.Namespace) -> None:
    """Label a file of dialogues with the trained ensemble."""
    from annotation.classifiers.labeller import Labeller, check_output, write_labels

    output = arguments.output or Path(f"{arguments.file.resolve().stem}.labels.parquet")
    check_output(output)
    labeller = Labeller.load(_trained(run, "ensemble", "FitEnsemble"), run.hardware())
    labels = labeller.label(arguments.file)
    write_labels(labels, output)
    print(f"Wrote {len(labels):,} labelled triples to {output}")


def chat(run: Command, _: argparse.Namespace) -> None:
    """Talk to the trained generator."""
    from generation.chat import converse
    from generation.responder import Responder

    folder = _trained(run, "generator", "TrainGenerator")
    converse(Responder.load(folder, run.hardware(), run.invocation.settings(DecodingSettings)))


def tidy(run: Command, arguments: argparse.Namespace) -> None:
    """List superseded results; with --yes, remove them."""
    clean(run.invocation.store, arguments.yes)


def _trained(run: Command, folder: str, task: str) -> Path:
    if not run.invocation.store.current(folder):
        raise InputError(
            f"{run.choices.artifacts} has no {folder}. "
            f"Run `luigi --module pipeline {task}`, or give --profile or --artifacts."
        )
    return run.choices.artifacts / folder


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m pipeline")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    actions = {"status": status, "studio": studio, "label": label, "chat": chat, "clean": tidy}
    for name, action in actions.items():
        commands.add_parser(
            name,
            help=action.__doc__,
            description=action.__doc__,
            epilog="It also takes the tasks' flags, such as --profile and --artifacts.",
            allow_abbrev=False,
        ).set_defaults(action=action)
    commands.choices["label"].add_argument("file", type=Path, help="a file or folder of dialogues")
    commands.choices["label"].add_argument("--output", type=Path, help="a .parquet or .csv file")
    commands.choices["clean"].add_argument("--yes", action="store_true")
    arguments, flags = parser.parse_known_args()
    with CmdlineParser.global_instance(["FullRun", *flags]) as command_line:
        run = command_line.get_task_obj()
    try:
        arguments.action(run, arguments)
    except (InputError, OSError) as error:
        raise SystemExit(f"Error: {error}") from None


if __name__ == "__main__":
    main()
