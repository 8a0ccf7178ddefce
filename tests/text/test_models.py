import io
import json
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pyarrow as pa
import pytest

from whogets.core.errors import InputError, WhogetsError
from whogets.text import models
from whogets.text.models import model_folder
from whogets.text.parsing import parser_identity

NAME = "en_test_tiny"


def write_model(folder, weights=b"1"):
    (folder / "tagger").mkdir(parents=True, exist_ok=True)
    (folder / "config.cfg").write_text("")
    (folder / "meta.json").write_text(json.dumps({"lang": "en", "name": "own", "version": "1.0"}))
    (folder / "tagger" / "model").write_bytes(weights)
    return folder


def conda_package():
    def packed(names):
        content = io.BytesIO()
        with tarfile.open(fileobj=content, mode="w") as tar:
            for name in names:
                member = tarfile.TarInfo(name)
                member.size, member.mtime = 2, 1_700_000_000
                tar.addfile(member, io.BytesIO(b"{}"))
        return pa.compress(content.getvalue(), "zstd", asbytes=True)

    archive, inside = io.BytesIO(), f"site-packages/{NAME}/{NAME}-{models.VERSION}"
    with zipfile.ZipFile(archive, "w") as package:
        package.writestr("pkg-model.tar.zst", packed([f"{inside}/config.cfg", f"{inside}/meta.json"]))
        package.writestr("info-model.tar.zst", packed(["info/index.json"]))
    return archive.getvalue()


@pytest.fixture
def channel(tmp_path, monkeypatch):
    """A conda channel in a folder, with one pinned model."""
    package = conda_package()
    digest = sha256(package).hexdigest()
    record = {"name": f"spacy-model-{NAME}", "version": models.VERSION, "build": "0", "build_number": 0}
    record |= {"depends": [], "sha256": digest, "subdir": "noarch"}
    file = tmp_path / "channel" / "noarch" / f"spacy-model-{NAME}-{models.VERSION}-0.conda"
    file.parent.mkdir(parents=True)
    file.write_bytes(package)
    index = {"info": {"subdir": "noarch"}, "packages": {}, "packages.conda": {file.name: record}}
    (file.parent / "repodata.json").write_text(json.dumps(index))
    monkeypatch.setenv("WHOGETS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setitem(models.PINNED, NAME, models.Pinned(digest, 1))
    with serving(tmp_path / "channel") as url:
        monkeypatch.setattr(models, "CHANNEL", url)
        yield file


@contextmanager
def serving(folder):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_model_is_fetched_once_however_many_ask(channel, tmp_path, capsys):
    with ThreadPoolExecutor(3) as pool:
        (folder,) = set(pool.map(model_folder, [NAME] * 3))
    assert folder.is_relative_to(tmp_path / "cache") and (folder / "config.cfg").is_file()
    assert capsys.readouterr().err.count("Fetching") == 1
    channel.unlink()
    assert model_folder(NAME) == folder


def test_a_changed_download_is_discarded(channel, tmp_path):
    channel.write_bytes(channel.read_bytes() + b"x")
    with pytest.raises(WhogetsError, match="pinned SHA-256"):
        model_folder(NAME)
    assert not [path for path in (tmp_path / "cache" / "models").iterdir() if path.is_dir()]


def test_a_failed_download_says_how_to_work_offline(channel):
    channel.unlink()
    with pytest.raises(WhogetsError, match="To work offline"):
        model_folder(NAME)


def test_an_installed_package_goes_before_a_download(channel, tmp_path, monkeypatch):
    data = write_model(tmp_path / "site" / NAME / f"{NAME}-1.0")
    (data.parent / "__init__.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert model_folder(NAME) == data
    assert parser_identity(NAME)["version"] == "1.0"


def test_a_folder_is_known_by_its_weights_and_not_its_path(tmp_path):
    one, moved, retrained = (
        parser_identity(str(write_model(tmp_path / name, weights)))
        for name, weights in [("a", b"1"), ("b", b"1"), ("c", b"2")]
    )
    assert one == moved != retrained


def test_an_unknown_name_suggests_a_known_one():
    with pytest.raises(InputError, match="Did you mean 'en_core_web_md'"):
        parser_identity("en_core_web_mdd")
