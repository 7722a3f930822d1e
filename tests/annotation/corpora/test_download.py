import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from annotation.corpora import download
from annotation.corpora.download import Download, Mirror, download_corpus
from annotation.corpora.reading import read_dialogues
from runtime.errors import InputError

TEXT = b"a __eou__ b __eou__ c __eou__\n"
PARKING_PAGE = b"<html>This domain is for sale</html>"


def sha256(data):
    return hashlib.sha256(data).hexdigest()


class Handler(BaseHTTPRequestHandler):
    """Gives a path's answers in turn, then repeats the last. An answer is (body, bytes sent)."""

    def do_GET(self):
        self.server.asked.append(self.path)
        answers = self.server.answers.get(self.path)
        if not answers:
            self.send_error(404)
            return
        body, sent = answers.pop(0) if len(answers) > 1 else answers[0]
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:sent])


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A loopback server, whose two mirrors are the only downloads that exist."""
    monkeypatch.setenv("TERCET_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.asked = {}, []

        def offer(checksum):
            base = f"http://127.0.0.1:{server.server_port}"
            first = Mirror({f"{base}/train.zip": None}, {"dialogues_train.txt": sha256(TEXT)})
            mirrors = (first, Mirror({f"{base}/all.tgz": checksum}))
            monkeypatch.setattr(
                download, "DOWNLOADS", {"toy": Download("Toy", "--corpus", mirrors)}
            )

        server.offer = offer
        offer(sha256(b""))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def archive(pack):
    return pack("train.zip", {"train/dialogues_train.txt": TEXT, "dialogues_act.txt": "1"})


def test_callers_at_once_and_later_share_one_download(server, archive):
    server.answers["/train.zip"] = [(archive, None)]
    with ThreadPoolExecutor() as pool:
        folders = set(pool.map(download_corpus, ["toy"] * 3))
    assert folders == {download_corpus("toy")}
    assert read_dialogues(folders.pop())["turns"].to_pylist() == [["a", "b", "c"]]
    assert server.asked == ["/train.zip"]


def test_a_cut_off_transfer_is_retried(server, archive):
    server.answers["/train.zip"] = [(archive, 20), (archive, None)]
    assert (download_corpus("toy") / "dialogues_train.txt").read_bytes() == TEXT
    assert server.asked == ["/train.zip"] * 2


def test_a_damaged_cache_is_downloaded_again(server, archive):
    server.answers["/train.zip"] = [(archive, None)]
    (download_corpus("toy") / "dialogues_train.txt").write_bytes(TEXT[:5])
    assert (download_corpus("toy") / "dialogues_train.txt").read_bytes() == TEXT


def test_the_second_mirror_serves_and_passages_are_not_kept(server, pack, read):
    turns = [{"speaker": "0_Wizard", "text": t, "retrieved_passages": ["long"]} for t in "abc"]
    files = dict.fromkeys(("train.json", "data.json"), ({"chosen_topic": "x", "dialog": turns},))
    tar = pack("all.tgz", files)
    server.answers = {"/train.zip": [(PARKING_PAGE, None)], "/all.tgz": [(tar, None)]}
    server.offer(sha256(tar))
    folder = download_corpus("toy")
    assert read_dialogues(folder) == read(files)
    assert "long" not in (folder / "train.json").read_text()


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("parked", "train.zip is not the published corpus"),
        ("other text", "dialogues_train.txt from .* is not the published corpus"),
        ("cut off", "train.zip was out of reach, or cut off"),
        ("gone", "train.zip answered 404"),
    ],
)
def test_a_wrong_file_is_refused_and_not_kept(server, archive, pack, tmp_path, case, cause):
    server.answers["/all.tgz"] = [(PARKING_PAGE, None)]
    server.answers["/train.zip"] = {
        "parked": [(PARKING_PAGE, None)],
        "other text": [(pack("a.zip", {"dialogues_train.txt": TEXT * 2}), None)],
        "cut off": [(archive, 20)],
        "gone": [],
    }[case]
    with pytest.raises(InputError, match=f"(?s){cause}.*all.tgz is not the published.*--corpus"):
        download_corpus("toy")
    assert {path.name for path in (tmp_path / "corpora").iterdir()} <= {"toy.lock"}


def test_a_cache_that_cannot_be_written_is_explained(server, tmp_path):
    (tmp_path / "corpora").touch()
    with pytest.raises(InputError, match="set TERCET_CACHE"):
        download_corpus("toy")
