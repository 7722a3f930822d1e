import io
import json
import tarfile
import zipfile

import pytest

from annotation.corpora.reading import read_dialogues


@pytest.fixture(scope="session")
def pack():
    """The bytes of a file called `name`: an archive of a mapping, JSON of a list, or as given."""

    def pack(name, content):
        stream = io.BytesIO()
        if isinstance(content, (str, bytes)):
            return content.encode() if isinstance(content, str) else content
        if name.endswith(".zip"):
            with zipfile.ZipFile(stream, "w") as zipped:
                for member, inner in content.items():
                    zipped.writestr(member, pack(member, inner))
        elif name.endswith("gz"):
            with tarfile.open(fileobj=stream, mode="w:gz") as tar:
                for member, inner in content.items():
                    info, data = tarfile.TarInfo(member), pack(member, inner)
                    info.size = len(data)
                    tar.addfile(info, io.BytesIO(data))
        elif name.endswith(".jsonl"):
            return "".join(f"{json.dumps(record)}\n" for record in content).encode()
        else:
            return json.dumps(content, indent=1).encode()
        return stream.getvalue()

    return pack


@pytest.fixture(scope="session")
def folder_of(tmp_path_factory, pack):
    def folder_of(files):
        folder = tmp_path_factory.mktemp("corpus")
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(pack(name, content))
        return folder

    return folder_of


@pytest.fixture(scope="session")
def read(folder_of):
    return lambda files: read_dialogues(folder_of(files))
