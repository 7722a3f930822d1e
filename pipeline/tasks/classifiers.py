"""The two classifiers, their ensemble, and the labels that it gives the whole corpus."""

from dataclasses import replace
from typing import Any, ClassVar

import luigi

from annotation.classifiers.settings import (
    ClassifierSettings,
    LabellingSettings,
    PretrainingSettings,
    TreeSettings,
)
from pipeline.stage import Input, Job, Stage
from pipeline.tasks.corpora import ExtractTriples
from pipeline.tasks.labels import MatchLabels, ResolveLabels
from runtime.stored import write_json


class PretrainClassifier(Stage):
    """The encoder learns which turn follows which. It reads no labels."""

    folder = "pretrained_classifier"
    version = 2
    uses = (PretrainingSettings,)
    runs_model = trains = True
    priority = 1

    @property
    def model(self) -> str:
        return self.invocation.settings(ClassifierSettings).model

    def key_settings(self) -> dict[str, Any]:
        return super().key_settings() | {"classifier.model": self.model_identity(self.model)}

    def inputs(self) -> dict[str, Input]:
        return {"dialogues": self.use(ExtractTriples) / "dialogues.parquet"}

    def build(self, job: Job) -> None:
        from annotation.classifiers.pretraining import pretrain

        settings = self.invocation.settings(PretrainingSettings)
        dialogues = job.table("dialogues")
        pretrain(dialogues, self.model, settings, self.hardware(), job.work).save(job.out)


class Learns(Stage):
    """A stage that starts from the untrained text classifier. Only the pair head is pretrained."""

    version = 2
    uses: ClassVar[tuple[type, ...]] = (ClassifierSettings,)
    runs_model = trains = True
    priority = 1

    @property
    def head(self) -> str:
        return self.invocation.settings(ClassifierSettings).head

    def inputs(self) -> dict[str, Input]:
        return {"start": Input(self.use(PretrainClassifier))} if self.head == "pair" else {}

    def course(self, job: Job) -> ClassifierSettings:
        settings = self.invocation.settings(ClassifierSettings)
        return replace(settings, head=self.head, model=str(job.inputs.get("start", settings.model)))


class TrainTextClassifier(Learns):
    """The encoder that reads the turns."""

    paper_head = luigi.BoolParameter(description="Train the comparison with the paper's head")

    @property
    def head(self) -> str:
        return "triple" if self.paper_head else super().head

    @property
    def folder(self) -> str:
        return "paper_head" if self.paper_head else "classifier"

    def inputs(self) -> dict[str, Input]:
        return super().inputs() | {"train": self.use(MatchLabels) / "train.parquet"}

    def build(self, job: Job) -> None:
        from annotation.classifiers.text import train_text_classifier

        settings = self.course(job)
        train_text_classifier(job.table("train"), settings, self.hardware(), job.work).save(job.out)


class TrainDecisionTree(Stage):
    """The tree from the six attributes to the relation."""

    folder = "tree"
    uses = (TreeSettings,)

    def inputs(self) -> dict[str, Input]:
        return {"train": self.use(MatchLabels) / "train.parquet"}

    def build(self, job: Job) -> None:
        from annotation.classifiers.tree import train_tree

        train_tree(job.table("train"), self.invocation.settings(TreeSettings)).save(job.out)


class LoadsClassifier(Stage):
    """A stage that can load the text classifier, as `[labelling]` says."""

    @property
    def int8(self) -> bool:
        return self.invocation.settings(LabellingSettings).int8

    def classifier_settings(self) -> dict[str, Any]:
        return {"labelling.int8": self.int8}

    def classifier(self, job: Job, name: str = "classifier") -> Any:
        from annotation.classifiers.text import TextClassifier

        return TextClassifier.load(job[name]).for_inference(self.hardware(), self.int8)


class Predicts(LoadsClassifier):
    """A stage that always runs the text classifier."""

    runs_model = True
    priority = 1

    def key_settings(self) -> dict[str, Any]:
        return super().key_settings() | self.classifier_settings()


class FitEnsemble(Predicts):
    """The rule that joins the two classifiers, and everyone's scores on held-out labels."""

    folder = "ensemble"
    version = 2

    def inputs(self) -> dict[str, Input]:
        inputs = {
            "classifier": Input(self.use(TrainTextClassifier)),
            "tree": Input(self.use(TrainDecisionTree)),
            "fit": self.use(MatchLabels) / "fit.parquet",
            "score": self.use(MatchLabels) / "score.parquet",
        }
        is_pair_model = self.invocation.settings(ClassifierSettings).head == "pair"
        if is_pair_model and self.invocation.settings(LabellingSettings).paper_head:
            inputs["paper_head"] = Input(self.use(TrainTextClassifier, paper_head=True))
        return inputs

    def build(self, job: Job) -> None:
        from annotation.classifiers.labeller import fit_labeller
        from annotation.classifiers.tree import Tree

        rival = self.classifier(job, "paper_head") if "paper_head" in job.inputs else None
        labeller, scores = fit_labeller(
            self.classifier(job),
            Tree.load(job["tree"]),
            job.table("fit"),
            job.table("score"),
            rival,
        )
        labeller.save(job.out, job["classifier"])
        write_json(job.out / "scores.json", scores)


class TokeniseCorpus(Learns):
    """The main corpus as the text classifier reads it, whatever labels it learns from."""

    folder = "tokens"
    trains = False

    def inputs(self) -> dict[str, Input]:
        return super().inputs() | {"triples": self.use(ExtractTriples) / "triples.parquet"}

    def build(self, job: Job) -> None:
        from annotation.classifiers.text import TextClassifier

        untrained = TextClassifier.pretrained(self.course(job))
        untrained.encode(job.table("triples")).save(job.out / "tokens.npz")


class PredictAnswers(Predicts):
    """The text classifier's answers for the main corpus: the slow half of auto-labelling."""

    folder = "answers"

    def inputs(self) -> dict[str, Input]:
        return {
            "classifier": Input(self.use(TrainTextClassifier)),
            "tokens": self.use(TokeniseCorpus) / "tokens.npz",
            "triples": self.use(ExtractTriples) / "triples.parquet",
        }

    def build(self, job: Job) -> None:
        from annotation.classifiers.answers import answer_table
        from annotation.classifiers.inputs import Encoded

        tokens = Encoded.load(job["tokens"])
        answers = self.classifier(job).predict(tokens, "Labelling the corpus", job.work / "done")
        job.write("answers.parquet", answer_table(job.table("triples"), answers))


class AutoLabel(Stage):
    """A label for every triple of the main corpus."""

    folder = "auto_labels"

    def inputs(self) -> dict[str, Input]:
        return {
            "ensemble": self.use(FitEnsemble) / "ensemble.json",
            "answers": self.use(PredictAnswers) / "answers.parquet",
            "labels": self.use(ResolveLabels) / "labels.parquet",
            "triples": self.use(ExtractTriples) / "triples.parquet",
        }

    def build(self, job: Job) -> None:
        from annotation.classifiers.answers import answer_matrix
        from annotation.classifiers.auto_labels import auto_label
        from annotation.classifiers.ensemble import Ensemble

        ensemble = Ensemble.load(job["ensemble"].parent)
        answers = answer_matrix(job.table("answers"))
        labels = auto_label(job.table("triples"), answers, ensemble, job.table("labels"))
        job.write("labels.parquet", labels)


class CrossValidate(Learns, Predicts):
    """For each labelled triple, the answers of a classifier that never saw its dialogue."""

    folder = "cross_validation"

    def key_settings(self) -> dict[str, Any]:
        folds = self.invocation.settings(LabellingSettings).folds
        return super().key_settings() | {"labelling.folds": folds}

    def inputs(self) -> dict[str, Input]:
        return super().inputs() | {"labelled": self.use(MatchLabels) / "all.parquet"}

    def build(self, job: Job) -> None:
        from annotation.classifiers.folds import out_of_fold

        answers = out_of_fold(
            job.table("labelled"),
            self.course(job),
            self.invocation.settings(LabellingSettings),
            self.hardware(),
            job.work,
        )
        job.write("out_of_fold.parquet", answers)
