"""A user's folder, and the real commands run in it."""

import configparser
import csv
import json
import os
import shutil
import socket
import subprocess
import sys
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import pyarrow.parquet as pq

from tests.annotation.studio.live import free_port

DEMO = Path(str(files("annotation"))) / "data/demo"
LUIGI = [str(Path(sys.executable).with_name("luigi")), "--module", "pipeline"]
LABEL_FREE = {
    *("TrainForward", "TrainFuture", "TrainBackward", "TrainBaseline"),
    *("SimulateContext", "SimulateContext[test]", "ExtractTriples", "SelectTriples"),
    *("PretrainClassifier", "Generate[bart]", "Generate[lookup]", "Generate[constant]"),
    *("SelectTriples[plus]", "TrainPlus", "Generate[bart_plus]", "TokeniseCorpus"),
}


LOOPBACK = {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}


def two_processes():
    place = f"--master-addr 127.0.0.1 --master-port {free_port()}"
    return f"{sys.executable} -m torch.distributed.run --nproc-per-node 2 {place}"


def tiny_settings(bart, encoder):
    return {
        "pretraining": {"pairs": 64},
        "classifier": {"model": encoder, "epochs": 0.3, "learning_rate": 0.003},
        "generator": {"model": bart, "learning_rate": 0.003, "batch_size": 8},
        "fusion": {"learning_rate": 0.001},
        "examples": {"train_triples": 48, "validation_triples": 8, "test_triples": 24},
        "decoding": {"max_tokens": 8, "beams": 2},
        "evaluation": {"resamples": 100},
    }


@dataclass
class Run:
    code: int
    output: str
    outcomes: dict

    def having(self, status):
        return {name for name, outcome in self.outcomes.items() if outcome["status"] == status}

    @property
    def built(self):
        return self.having("built")


@dataclass
class Folder:
    path: Path

    @property
    def artifacts(self):
        return self.path / "artifacts/demo"

    def configure(self, **sections):
        config = configparser.ConfigParser()
        config.read(self.path / "luigi.cfg")
        config.read_dict(sections)
        with (self.path / "luigi.cfg").open("w") as file:
            config.write(file)
        return self

    def start(self, command, env=None, **options):
        return subprocess.Popen(
            list(map(str, command)),
            cwd=self.path,
            env=os.environ | {"CUDA_VISIBLE_DEVICES": ""} | (env or {}),
            text=True,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | options,
        )

    def call(self, command, ok=True, typed="", **options):
        process = self.start(command, stdin=subprocess.PIPE, **options)
        output, _ = process.communicate(typed)
        last = self.artifacts / "last_run.json"
        run = Run(process.returncode, output, json.loads(last.read_text()) if last.exists() else {})
        assert ok is None or (run.code == 0) == ok, output
        assert "Traceback" not in output, output
        return run

    def luigi(self, task="FullRun", *flags, **options):
        return self.call([*LUIGI, task, *flags], **options)

    def tool(self, *arguments, **options):
        return self.call([sys.executable, "-m", "pipeline", *arguments], **options)

    def rows(self, name):
        return pq.read_table(self.artifacts / name).to_pylist()

    def json(self, name):
        return json.loads((self.artifacts / name).read_text())

    def copy(self, path):
        shutil.copytree(self.path, path, symlinks=True)
        return Folder(path)

    def labels(self):
        with (self.path / "labels.csv").open(newline="") as file:
            return list(csv.DictReader(file))

    def save_labels(self, rows, **dialect):
        with (self.path / "labels.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), **dialect)
            writer.writeheader()
            writer.writerows(rows)

    def fix_label(self, number=0):
        """Reverse one answer of a triple that trains the classifiers and the generator."""
        train = {row["triple_id"] for row in self.rows("labelled/train.parquet")}
        triple = sorted(train & {r["triple_id"] for r in self.rows("triples/triples.parquet")})
        rows = self.labels()
        for row in rows:
            if row["triple_id"] == triple[number]:
                row["hr_related"] = 1 - int(row["hr_related"])
        self.save_labels(rows)
        return triple[number]


def new_folder(path, settings):
    path.mkdir()
    folder = Folder(path).configure(**settings, pipeline={"labels": "labels.csv"})
    rows = []
    for source in sorted((DEMO / "labels").glob("*.csv")):
        with source.open(newline="") as file:
            rows += csv.DictReader(file)
    folder.save_labels(rows)
    return folder
