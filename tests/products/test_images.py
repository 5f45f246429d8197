import os
import time
from contextlib import suppress

import pytest
from shop_scenes import encoded, noise, web_server

from dresscut import DresscutError
from dresscut.products import ImageFinder, download

PHOTO = encoded(noise())


@pytest.fixture
def folder(tmp_path):
    for name in ["Robe e\u0301te\u0301.JPG", "red/1.jpg", "blue/1.jpg", "2.jpg"]:
        (tmp_path / "photos" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "photos" / name).write_bytes(PHOTO)
    return tmp_path / "photos"


@pytest.mark.parametrize(
    ("reference", "name"),
    [
        ("https://x.test/files/robe%20%C3%A9t%C3%A9.jpg?v=1", "Robe e\u0301te\u0301.JPG"),
        ("https://x.test/p/blue/1.jpg", "blue/1.jpg"),
        ("photos\\red\\1.jpg", "red/1.jpg"),
        ("C:\\Users\\me\\2.jpg", "2.jpg"),
    ],
)
def test_a_reference_finds_its_copy(folder, reference, name):
    assert ImageFinder([reference], folder.parent, folder).file(reference) == folder / name


def test_a_shared_name_is_never_guessed(folder):
    references = [f"https://x.test/{name}" for name in ("green/1.jpg", "a/2.jpg", "b/2.jpg")]
    finder = ImageFinder(references, folder.parent, folder)
    for reference in references:
        with pytest.raises(DresscutError, match="not unique"):
            finder.file(reference)


def test_urls_are_fetched_once_and_only_when_asked(tmp_path):
    with web_server(lambda request: 503 if len(requests) == 1 else PHOTO) as (address, requests):
        with pytest.raises(DresscutError, match="--download"):
            ImageFinder([], tmp_path).file(f"{address}/a.jpg")
        assert not requests
        for _ in range(2):
            assert (
                ImageFinder([], tmp_path, download=True, cache=tmp_path).file(f"{address}/a.jpg").read_bytes() == PHOTO
            )
        assert len(requests) == 2


def redirect(request):
    request.send_response(302)
    request.send_header("Location", "/moved")
    request.end_headers()


def test_a_redirect_is_followed(tmp_path):
    with web_server(lambda request: PHOTO if request.path == "/moved" else redirect(request)) as (address, _):
        assert download.download(f"{address}/a.jpg", tmp_path).read_bytes() == PHOTO


def endless(pause, piece, start=b"HTTP/1.0 200 OK\r\n\r\n"):
    def answer(request):
        request.wfile.write(start)
        with suppress(OSError):
            while True:
                request.wfile.write(piece)
                time.sleep(pause)

    return answer


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda request: 404, "answered 404"),
        (lambda request: b"<html>Sign in</html>", "not a whole JPEG"),
        (lambda request: PHOTO[:900], "truncated"),
        (endless(0, bytes(2**16)), "over the limit of 1 MiB"),
        (endless(0.02, b"x"), "took over"),
        (endless(0.001, b"x" * 20, b"HTTP/1.0 200 OK\r\nServer: "), "took over"),
        (redirect, "redirects too often"),
    ],
)
def test_a_bad_download_is_an_error_and_is_not_cached(tmp_path, monkeypatch, answer, message):
    monkeypatch.setattr(download, "MAX_BYTES", 2**20)
    monkeypatch.setattr(download, "MAX_SECONDS", 0.7 if message == "took over" else 60)
    with web_server(answer) as (address, _), pytest.raises(DresscutError, match=message):
        download.download(f"{address}/a.jpg", tmp_path)
    assert not list(tmp_path.iterdir())


def test_an_older_copy_is_checked_without_fetching_it_and_serves_while_the_server_fails(tmp_path):
    answers = []

    def answer(request):
        if len(answers) == 2:
            return 500
        answers.append(304 if request.headers["If-None-Match"] == '"one"' else 200)
        request.send_response(answers[-1])
        request.send_header("ETag", '"one"')
        request.end_headers()
        request.wfile.write(PHOTO if answers[-1] == 200 else b"")

    with web_server(answer) as (address, requests):
        for _ in range(3):
            path = download.download(f"{address}/a.jpg", tmp_path)
            assert path.read_bytes() == PHOTO
            os.utime(path, (0, 0))
    assert answers == [200, 304] and len(requests) == 3
