"""The Luigi tasks: `luigi --module pipeline FullRun`."""

from pipeline.campaign import PublishTasks, RestoreProject, ReviewLabels
from pipeline.luigi_defaults import apply_luigi_defaults
from pipeline.tasks.classifiers import (
    AutoLabel,
    CrossValidate,
    FitEnsemble,
    PredictAnswers,
    PretrainClassifier,
    TokeniseCorpus,
    TrainDecisionTree,
    TrainTextClassifier,
)
from pipeline.tasks.corpora import ExtractTriples, SelectTriples
from pipeline.tasks.curve import CurvePoint, LearningCurve
from pipeline.tasks.generators import (
    SimulateContext,
    TrainBackward,
    TrainBaseline,
    TrainCeiling,
    TrainForward,
    TrainFuture,
    TrainGenerator,
    TrainPlus,
)
from pipeline.tasks.labels import ImportLabels, MatchLabels, ResolveLabels
from pipeline.tasks.replies import Generate
from pipeline.tasks.results import Ablations, Evaluate, FullRun, ImportReferences, Report

apply_luigi_defaults()
