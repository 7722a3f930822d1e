"""Settings of the local server, and of publishing, review and restore."""

from dataclasses import dataclass

from runtime.settings import Checked, setting


@dataclass(frozen=True)
class StudioSettings(Checked):
    """The Label Studio server that `python -m pipeline studio` starts."""

    host: str = setting("127.0.0.1", "Address to listen on; the default admits this machine only")
    port: int = setting(8080, "Port to listen on", low=1, high=65535)
    public_url: str = setting("", "Address that annotators open, if it is not host and port")
    archive_minutes: float = setting(10.0, "How often campaigns are archived; 0 for never", low=0)


@dataclass(frozen=True)
class PublishSettings(Checked):
    """What `PublishTasks` puts in a project. Counts are totals, not additions."""

    title: str = setting("", "Title of a new project; by default the artifacts folder's name")
    count: int = setting(200, "Triples to publish from the main corpus", low=0)
    extra_count: int = setting(0, "Triples to publish from the extra corpus", low=0)
    double: int = setting(0, "How many of the published triples two annotators label", low=0)
    seed: int = setting(0, "Seed of the sample and of its order", low=0)
    uncertain_share: float = setting(
        0.0, "Share of the new main-corpus triples chosen by the ensemble's doubt", low=0, high=0.8
    )
    show_predictions: bool = setting(False, "Pre-fill the form with the ensemble's answers")


@dataclass(frozen=True)
class ReviewSettings(Checked):
    """What `ReviewLabels` sends to the review queue."""

    count: int = setting(100, "Triples to have waiting in the queue", low=1)
    suspects: bool = setting(True, "Add triples that look mislabelled; this runs CrossValidate")


@dataclass(frozen=True)
class RestoreSettings(Checked):
    """How `RestoreProject` rebuilds a project from the archive."""

    export: str = setting("", "Archived export to restore; by default the latest of a lost project")
    create_accounts: bool = setting(
        False, "Give annotators who are not on the server accounts that cannot log in"
    )
