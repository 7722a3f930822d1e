import pytest

from annotation.studio.address import project_url, task_link
from runtime.errors import InputError


@pytest.mark.parametrize(
    ("pasted", "canonical"),
    [
        ("http://127.0.0.1:8080/projects/3", "http://127.0.0.1:8080/projects/3"),
        (" http://localhost:8080/projects/03/ ", "http://127.0.0.1:8080/projects/3"),
        (
            "http://localhost:8080/projects/3/data?tab=2&token=abc#x",
            "http://127.0.0.1:8080/projects/3",
        ),
        ("HTTPS://Example.com/ls/projects/7/settings", "https://example.com:443/ls/projects/7"),
        ("http://example.com/api/projects/7/export", "http://example.com:80/projects/7"),
        ("http://[::1]:8080/projects/1", "http://[::1]:8080/projects/1"),
    ],
)
def test_any_page_of_a_project_gives_one_address(pasted, canonical):
    assert project_url(pasted) == project_url(canonical) == canonical


@pytest.mark.parametrize(
    "pasted",
    [
        "http://lead:hunter2@example.com/projects/1",
        "http://hunter2@example.com/projects/1",
        "http://example.com:hunter2/projects/1",
        "http://example.com/user/signup/?token=hunter2",
        "ftp://example.com/projects/1?hunter2",
        "hunter2",
    ],
)
def test_a_refusal_does_not_repeat_what_may_be_a_secret(pasted):
    with pytest.raises(InputError) as refusal:
        project_url(pasted)
    assert "hunter2" not in str(refusal.value)


def test_task_link():
    assert task_link("http://a:1/projects/2", 9) == "http://a:1/projects/2/data?task=9"
