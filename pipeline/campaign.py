"""The tasks that write to Label Studio. They run only when asked for, and are never cached."""

from dataclasses import replace
from typing import Any

from annotation.studio.settings import PublishSettings, RestoreSettings, ReviewSettings
from pipeline.command import Command
from pipeline.settings import given
from pipeline.stage import Input
from pipeline.tasks.classifiers import AutoLabel, CrossValidate
from pipeline.tasks.corpora import all_triples
from pipeline.tasks.labels import ImportLabels, MatchLabels, ResolveLabels
from runtime.errors import InputError


class _CampaignTask(Command):
    def table(self, name: str) -> Any:
        """An input, or None if this run has no such input."""
        from pyarrow.parquet import read_table

        source = self._inputs.get(name)
        return read_table(source.stage.result() / source.file) if source else None

    def project(self) -> str:
        if not self.choices.project:
            raise InputError(
                f"The labels of {self.choices.artifacts} come from no Label Studio project. "
                "Give its address with --labels, or create one with PublishTasks."
            )
        return self.choices.project

    def adopt(self, url: str) -> None:
        """Make `url` the artifacts folder's label source, in place of any earlier project."""
        old, sources = self.choices.project, self.choices.labels
        labels = [url if source == old else source for source in sources] if old else [url]
        self.choices.remember(labels=labels)
        print(f"Annotators can work at {url}", flush=True)
        if url != old:
            print(f"Later runs in {self.choices.artifacts} read their labels from there.")
        if not old and self.choices.origins["labels"] != "profile":
            print(f"To read the earlier labels too, give --labels {','.join([url, *sources])}")
        if url != old and given("pipeline").get("labels"):
            print("But `labels` in luigi.cfg overrules that: remove it, or put this address there.")


class PublishTasks(_CampaignTask):
    """Publish a sample of triples to Label Studio, and read labels from there from now on."""

    def inputs(self) -> dict[str, Input]:
        inputs = all_triples(self)
        settings = self.invocation.settings(PublishSettings)
        if settings.show_predictions or settings.uncertain_share:
            inputs["auto_labels"] = self.use(AutoLabel) / "labels.parquet"
        return inputs

    def act(self) -> str:
        from annotation.studio.publishing import publish

        settings = self.invocation.settings(PublishSettings)
        published = publish(
            replace(settings, title=settings.title or f"Tercet {self.choices.artifacts.name}"),
            self.table("triples"),
            self.table("extra_triples"),
            url=self.choices.project,
            auto_labels=self.table("auto_labels"),
            on_open=self.adopt,
        )
        print(
            f"The project has {published.tasks:,} triples: {published.added:,} are new, and "
            f"{published.doubles:,} are for two annotators."
        )
        return "built"


class ReviewLabels(_CampaignTask):
    """Send disputed and suspect labels to the project's review queue, worst first."""

    def inputs(self) -> dict[str, Input]:
        if not self.choices.project:  # `act` says so, before any model is trained
            return {}
        annotations = {"annotations": self.use(ImportLabels) / "annotations.parquet"}
        if not self.invocation.settings(ReviewSettings).suspects:
            return annotations | {"labels": self.use(ResolveLabels) / "labels.parquet"}
        return annotations | {
            "labels": self.use(MatchLabels) / "all.parquet",
            "out_of_fold": self.use(CrossValidate) / "out_of_fold.parquet",
        }

    def act(self) -> str:
        from annotation.review import review_order
        from annotation.studio.reviewing import send_for_review

        project = self.project()
        doubts = review_order(*map(self.table, ("labels", "out_of_fold", "annotations")))
        queued = send_for_review(project, doubts, self.invocation.settings(ReviewSettings))
        print(
            f"{queued.waiting:,} triples wait for review at {queued.url}: {queued.added:,} are "
            f"new, and {queued.left_out:,} lesser doubts are left out."
            if queued.url
            else "There is nothing to review."
        )
        return "built"


class RestoreProject(_CampaignTask):
    """Rebuild a deleted or emptied project, or its review queue, from the archive."""

    def act(self) -> str:
        from annotation.studio.restoring import restore

        restored = restore(self.project(), self.invocation.settings(RestoreSettings), self.adopt)
        for source in restored.sources:
            print(f"Restored from {source}")
        if not restored.sources:
            print("Nothing was lost. To go back to an earlier export, give --restore-export.")
        return "built"
