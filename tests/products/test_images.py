import os
import time
from contextlib import suppress
from types import SimpleNamespace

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


@pytest.mark.parametrize(
    ("reference", "file", "is_copy"),
    [
        ("n2/1.jpg", "n1/1.jpg", False),
        ("red/luna.jpg", "blue/luna.jpg", False),
        ("https://x.test/n2/luna.jpg", "n1/luna.jpg", False),
        ("https://x.test/n2/large/1.jpg", "n1/large/1.jpg", False),
        ("https://x.test/files/1.jpg", "n1/1.jpg", False),
        ("1.jpg", "n1/1.jpg", False),
        ("n2/1.jpg", "1.jpg", False),
        ("photos/1.jpg", "1.jpg", True),
        ("luna.jpg", "dresses/luna.jpg", True),
        ("https://x.test/s/files/1/products/luna.jpg?v=1", "dresses/luna.jpg", True),
        ("https://x.test/wp-content/uploads/2027/05/luna.jpg", "dresses/luna.jpg", True),
        ("/f/r/front.jpg", "catalog/product/f/r/front.jpg", True),
    ],
)
def test_a_missing_photo_is_not_replaced_by_another_products(tmp_path, reference, file, is_copy):
    (path := tmp_path / "photos" / file).parent.mkdir(parents=True)
    path.write_bytes(PHOTO)
    finder = ImageFinder([reference], tmp_path / "elsewhere", tmp_path / "photos")
    if is_copy:
        assert finder.file(reference) == path
    else:
        with pytest.raises(DresscutError, match="folder of another name"):
            finder.file(reference)


@pytest.mark.parametrize("file", ["front.jpg", "f/r/front.jpg"])
def test_magentos_paths_are_found_beside_the_list(tmp_path, file):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_bytes(PHOTO)
    assert ImageFinder([], tmp_path).file("/f/r/front.jpg") == tmp_path / file


def test_a_query_tells_pictures_apart_unless_it_is_a_version(folder):
    versions, pictures = ([f"https://x.test/2.jpg?{key}={n}" for n in "12"] for key in ("v", "id"))
    assert ImageFinder(versions, folder.parent, folder).file(versions[0]) == folder / "2.jpg"
    with pytest.raises(DresscutError, match="not unique"):
        ImageFinder(pictures, folder.parent, folder).file(pictures[0])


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


def test_an_older_copy_is_checked_without_fetching_it_and_serves_while_the_server_fails(tmp_path, pauses):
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
    assert answers == [200, 304] and len(requests) == 5


@pytest.fixture
def pauses(monkeypatch):
    """The downloader's pauses, on a clock that only they advance."""
    slept = []
    clock = SimpleNamespace(**vars(time) | {"sleep": lambda seconds: seconds and slept.append(seconds)})
    clock.monotonic = lambda: sum(slept)
    monkeypatch.setattr(download, "time", clock)
    monkeypatch.setattr(download, "_resting", {})
    return slept


def busy(request, status, retry_after):
    request.send_response_only(status)
    request.send_header("Date", "Fri, 01 Jan 2027 10:00:00 GMT")
    request.send_header("Retry-After", retry_after)
    request.end_headers()


@pytest.mark.parametrize(
    ("status", "retry_after", "pause"),
    [(429, "7", 7), (503, "Fri, 01 Jan 2027 10:00:30 GMT", 30), (500, "", 0.5), (503, "soon", 0.5), (429, "-1", 0.5)],
)
def test_a_busy_server_is_asked_again_when_it_says(tmp_path, pauses, status, retry_after, pause):
    with web_server(lambda request: PHOTO if pauses else busy(request, status, retry_after)) as (address, requests):
        assert download.download(f"{address}/a.jpg", tmp_path).read_bytes() == PHOTO
    assert pauses == [pause] and len(requests) == 2


def test_a_server_that_asks_for_a_long_rest_gets_it(tmp_path, pauses):
    with web_server(lambda request: busy(request, 429, "3600")) as (address, requests):
        for name in "ab":
            with pytest.raises(DresscutError, match="asks to wait 3600 seconds"):
                download.download(f"{address}/{name}.jpg", tmp_path)
    assert len(requests) == 1 and not pauses


@pytest.mark.parametrize("status", [404, 410])
def test_a_picture_that_is_gone_leaves_the_cache(tmp_path, status):
    with web_server(lambda request: PHOTO if len(requests) == 1 else status) as (address, requests):
        os.utime(download.download(f"{address}/a.jpg", tmp_path), (0, 0))
        with pytest.raises(download.Gone, match=f"answered {status}"):
            download.download(f"{address}/a.jpg", tmp_path)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
