"""The loopback GitHub is worth testing against only if it objects where GitHub would."""

import socket

import pytest
import requests

from repos import Repo

SHOP = "/repos/acme/shop"
LINES = [f"line {number}\n" for number in range(1, 41)]


def call(hub, method, path, body=None, token=None):
    headers = {"Authorization": f"Bearer {token or hub.token}"}
    return requests.request(method, hub.api_url + path, json=body, headers=headers, timeout=30)


def remote(hub, token):
    return hub.url.replace("//", f"//x-access-token:{token}@") + "/acme/shop.git"


@pytest.fixture
def number(hub):
    """A pull request that changes lines 5 and 30 of a.txt."""
    hub.work.commit({"a.txt": "".join(LINES), "old.txt": "moved\n"})
    hub.push("main")
    hub.work.branch("feature")
    edited = "".join(LINES).replace("line 5\n", "five\n").replace("line 30\n", "thirty\n")
    hub.work.commit({"a.txt": edited, "b.bin": b"\0", "old.txt": None, "new.txt": "moved\n"})
    return hub.open_pull("feature")


@pytest.mark.parametrize(
    ("method", "path", "body", "complaint"),
    [
        ("GET", "/nothing", None, "no such endpoint"),
        ("GET", "/pulls?colour=red", None, "no parameter colour"),
        ("GET", "/pulls?state=ajar", None, "'ajar' is not one of"),
        ("POST", "/issues", {"title": "T", "colour": "red"}, "'colour' was unexpected"),
        ("POST", "/issues", {}, "'title' is a required property"),
        ("POST", "/issues/1/comments", {"body": None}, "None is not of type 'string'"),
    ],
)
def test_a_request_outside_the_description_is_a_violation(hub, method, path, body, complaint):
    assert call(hub, method, SHOP + path, body).status_code in (404, 422)
    assert complaint in hub.violations.pop()


def test_a_reply_outside_the_description_is_a_violation(hub, number):
    call(hub, "GET", f"{SHOP}/pulls/{number}")
    hub.pulls[number].state = "ajar"
    call(hub, "GET", f"{SHOP}/pulls/{number}")
    assert "reply 200 $.state" in hub.violations.pop()


def test_git_fetches_and_pushes_with_the_right_token(hub, number, tmp_path):
    first = hub.pulls[number].head_sha
    hub.work.git("commit", "--amend", "-m", "Again")
    hub.push("feature")
    clone = Repo.init(tmp_path / "clone")
    assert not clone.git("ls-remote", remote(hub, "wrong"), check=False)
    clone.git("fetch", remote(hub, hub.read_only_token), first, f"refs/pull/{number}/head:pull")
    clone.git("switch", "pull")
    sha = clone.commit({"c.txt": "c\n"})
    with pytest.raises(AssertionError, match="403"):
        clone.git("push", remote(hub, hub.read_only_token), "HEAD:feature")
    clone.git("push", remote(hub, hub.token_of("bob")), "HEAD:feature")
    assert (hub.pulls[number].head_sha, hub.show(f"refs/pull/{number}/head", "c.txt")) == (sha, "c\n")
    page = call(hub, "GET", f"{SHOP}/activity?ref=feature&per_page=2")
    pushes = page.json() + call(hub, "GET", page.links["next"]["url"].removeprefix(hub.api_url)).json()
    assert [(push["activity_type"], push["actor"]["login"]) for push in pushes] == [
        ("push", "bob"),
        ("force_push", "alice"),
        ("branch_creation", "alice"),
    ]


def test_a_review_is_refused_whole_and_its_comments_follow_their_lines(hub, number):
    def review(**place):
        comments = [{"path": "a.txt", "body": "B", "line": 5}, {"path": "a.txt", "body": "B", **place}]
        return call(hub, "POST", f"{SHOP}/pulls/{number}/reviews", {"event": "COMMENT", "comments": comments})

    assert [review(line=9).status_code, review(start_line=5, line=30).status_code] == [422, 422]
    assert hub.reviews(number) == []
    assert review(start_line=27, line=33).ok
    hub.work.commit({"a.txt": hub.work.read("a.txt").replace("five\n", "5\n5\n")})
    hub.push("feature")
    assert [each.get("line") for each in call(hub, "GET", f"{SHOP}/pulls/{number}/comments").json()] == [None, 34]


def test_faults_are_spent_and_a_broken_request_writes_nothing(hub, number):
    path = f"{SHOP}/issues/{number}/comments"
    with socket.create_connection(("127.0.0.1", int(hub.url.rpartition(":")[2]))) as client:
        client.sendall(f"POST /api/v3{path} HTTP/1.1\r\nContent-Length: 99\r\n\r\n{{".encode())
    hub.fail("POST", "/comments$", "drop", after=True)
    with pytest.raises(requests.ConnectionError):
        call(hub, "POST", path, {"body": "Kept"})
    hub.rate_limit()
    assert call(hub, "GET", path).headers["x-ratelimit-remaining"] == "0"
    hub.on("GET", "/comments$", lambda: hub.comment(number, "bob", "Just in time"))
    assert [comment["body"] for comment in call(hub, "GET", path).json()] == ["Kept", "Just in time"]
    assert hub.writes == [("POST", path)]


def test_events_tell_of_the_hub(hub, number):
    head = hub.pulls[number].head_sha
    hub.work.git("switch", "-c", "other", "main")
    hub.work.commit({"c.txt": "c\n"})
    fork = hub.open_pull("other", by="rita", fork=True)
    hub.comment(number, "bob", "Hello")
    hub.inline(number, "bob", "a.txt", 5, "Why?")
    for name in ("pull_request", "pull_request_review", "pull_request_review_comment"):
        assert hub.event(name, number=number)["pull_request"]["head"]["sha"] == head
    assert hub.event("issue_comment", number=number)["comment"]["body"] == "Hello"
    assert hub.event("workflow_run", number=fork)["workflow_run"]["head_repository"]["full_name"] == "rita/shop"
    assert hub.event("workflow_dispatch")["repository"]["full_name"] == "acme/shop"
    queued = hub.enqueue(number, fork)
    assert hub.event("merge_group")["merge_group"]["head_sha"] == queued
    assert hub.show(queued, "c.txt") + hub.show(queued, "new.txt") == "c\nmoved\n"
    assert hub.merge(number) == hub.event("push")["after"] == hub.work.git("rev-parse", "main")
    assert call(hub, "GET", f"{SHOP}/pulls/{number}").json()["changed_files"] == 3
    assert call(hub, "GET", f"{SHOP}/pulls/{fork}").json()["head"]["repo"]["fork"]
