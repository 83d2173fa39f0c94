"""The gate on GitHub. It is green only while the route's approvals are there."""

import pytest
from workflow_run import GATE, HIGH

from lesson_files import CONFIG, FILE, lesson

PAY = {"billing/pay.py": "FEE = 1\n"}
OWNED = {CONFIG: HIGH, "CODEOWNERS": "billing/ @Dana\n"}


def test_it_says_who_is_needed_until_they_have_approved(bot, hub):
    bot.propose(PAY, OWNED)
    assert bot.count() == ("pending", "Still needs @Dana; 2 approvals in all")
    hub.review(1, "bob")
    hub.review(1, "carol")
    assert bot.count() == ("pending", "Still needs @Dana")
    hub.review(1, "dana")
    hub.review(1, "dana", "COMMENTED")
    bot.handle("pull_request_review", None, 1, "--lane", "gate")
    assert bot.status()[0] == "success"
    assert hub.comments(1) == []


def test_what_does_not_count(bot, hub):
    hub.people |= {"robot": "write", "helper[bot]": "write"}
    bot.propose(PAY, {CONFIG: HIGH + 'agents: ["@Robot"]\n'})
    hub.review(1, "erin")
    bot.push({"billing/pay.py": "FEE = 2\n"}, by="jo")
    for who in ("helper[bot]", "robot", "alice", "rita", "jo", "bob", "bob", "carol"):
        hub.review(1, who)
    hub.review(1, "carol", "CHANGES_REQUESTED")
    hub.dismiss(1, hub.review(1, "dana"))
    hub.review(1, "dana", "PENDING")
    bot.handle()
    assert bot.status() == ("pending", "Still needs 1 more approval")
    said = bot.summary().replace("\u2060", "")
    for why in ("is a bot", "@robot is a listed agent", "@alice is the author", "@rita has no write", "@jo pushed"):
        assert why in said
    assert "the change has changed since" in said


@pytest.mark.parametrize("repoints", [False, True])
def test_an_approval_survives_a_rebase_and_no_other_force_push(bot, hub, repoints):
    hub.repoints_reviews = repoints
    bot.propose()
    hub.review(1, "bob")
    bot.rebase({"other.txt": "x\n"})
    assert bot.count()[0] == "success"
    hub.work.write({"shop/notes.py": "LIMIT = 2\n"})
    hub.work.git("commit", "-qa", "--amend", "--no-edit")
    hub.push("feature")
    assert bot.count()[0] == "pending"


def test_without_the_list_of_pushes_the_commits_say_who_had_a_hand_in_it(bot, hub):
    hub.has_activity = False
    bot.propose()
    hub.work.git("commit", "-q", "--allow-empty", "-m", "More", "--author", "bob <bob@example.com>")
    hub.push("feature", by="bob")
    hub.review(1, "bob")
    assert bot.count()[0] == "pending"
    hub.review(1, "carol")
    assert bot.count()[0] == "success"


def test_review_101_counts_and_so_does_its_withdrawal(bot, hub):
    bot.propose()
    for _ in range(100):
        hub.review(1, "carol", "COMMENTED")
    hub.review(1, "bob")
    assert bot.count()[0] == "success"
    hub.review(1, "bob", "CHANGES_REQUESTED")
    assert bot.count()[0] == "pending"


def test_a_team_is_resolved_or_the_gate_says_that_it_cannot_be(bot, hub):
    hub.teams["billing"] = ["dana"]
    bot.propose(PAY, {CONFIG: HIGH, "CODEOWNERS": "billing/ @acme/billing\n"})
    hub.review(1, "bob")
    hub.review(1, "dana")
    assert bot.count() == ("pending", "Still needs one of @acme/billing (members unknown)")
    assert bot.count(env={"REVIEW_LOOP_TEAMS_TOKEN": hub.token_of("erin")})[0] == "success"


def test_one_more_approval_stands_in_for_an_owner_who_is_the_author(bot, hub):
    bot.propose(rules={FILE: lesson(scope="shop/", kind="owner", owner="@alice")})
    hub.review(1, "bob")
    hub.review(1, "carol")
    assert bot.count() == ("pending", "Still needs 1 more approval")
    hub.review(1, "dana")
    assert bot.count()[0] == "success"


def test_a_rule_merged_later_takes_the_green_away_and_the_changes_own_rules_do_nothing(bot, hub):
    bot.propose(PAY, {CONFIG: "floor: []\n"})
    hub.review(1, "bob")
    assert bot.count()[0] == "success"
    bot.protect({"unrelated.txt": "x\n"})
    assert bot.handle("push", None, None, "--lane", "gate")["done"] == []
    bot.protect({CONFIG: HIGH})
    bot.handle("push", None, None, "--lane", "gate")
    assert bot.status() == ("pending", "Still needs 1 more approval")
    bot.push({CONFIG: "approvals: {low: 0, medium: 0, high: 0}\n"})
    assert bot.count() == ("pending", "Still needs 2 approvals")


def test_the_schedule_notices_an_approver_who_lost_access(bot, hub):
    bot.propose()
    hub.review(1, "bob")
    assert bot.count()[0] == "success"
    hub.people["bob"] = "read"
    bot.handle("schedule")
    assert bot.status()[0] == "pending"


def test_an_approval_against_another_base_does_not_follow_a_retarget(bot, hub):
    bot.propose(PAY, {CONFIG: "floor: []\n"}, branch="parent")
    hub.work.branch("child")
    head = hub.work.commit({"small.txt": "x\n"})
    child = hub.open_pull("child", base="parent")
    hub.review(child, "bob")
    assert bot.count(child) is None
    assert bot.status(head, f"{GATE}/parent")[0] == "success"
    hub.retarget(child, "main")
    bot.handle("pull_request", "edited", child, "--lane", "gate")
    assert bot.status(head)[0] == "pending"


def test_two_pull_requests_for_one_commit_both_need_their_approvals(bot, hub):
    bot.propose()
    hub.work.branch("twin")
    hub.review(hub.open_pull("twin", by="carol"), "bob")
    assert bot.count(2) == ("pending", "Pull request 1 has the same commit, and lacks its approvals")


@pytest.mark.parametrize("files", [300, 3000])
def test_the_risky_file_counts_though_it_is_past_githubs_limits(bot, hub, files):
    many = {f"a/{number}.txt": "x\n" for number in range(files)}
    bot.propose(many | PAY, OWNED)
    assert "@Dana" in bot.count()[1]


def test_the_merge_queue(bot, hub):
    bot.propose()
    bot.propose({"second.txt": "x\n"}, branch="second")
    first = hub.review(1, "bob")
    hub.review(2, "bob")
    queued = hub.enqueue(1, 2)
    bot.handle("merge_group", number=None)
    assert bot.status(queued)[0] == "success"
    hub.dismiss(1, first)
    bot.handle("pull_request_review", "dismissed", 1, "--lane", "gate")
    assert bot.status(queued) == ("failure", "Pull request 1: Still needs 1 approval")
    bot.handle("workflow_run", number=None, sha=queued, event="merge_group")
    assert bot.status(queued)[0] == "failure"


def test_a_commit_that_only_claims_to_be_queued_gets_no_status(bot, hub):
    bot.propose()
    bot.handle("workflow_run", number=None, sha=hub.pulls[1].head_sha, event="merge_group")
    assert hub.writes == []


@pytest.mark.parametrize("title", ["Pull request 1", "Something else"])
def test_a_forks_signal_is_enough_to_find_its_pull_request(bot, hub, title):
    bot.propose(by="stranger", fork=True)
    hub.review(1, "bob")
    bot.handle("workflow_run", display_title=title)
    assert bot.status()[0] == "success"
    assert "Risk: low" in bot.summary()


@pytest.mark.parametrize(
    ("path", "how", "state"),
    [
        ("/reviews$", 502, "pending"),
        ("/reviews$", "empty", "pending"),
        ("/reviews$", "drop", "pending"),
        ("/events$", 403, "error"),
        ("/permission$", 403, "error"),
        (r"\.git/info/refs", 500, "pending"),
    ],
)
def test_a_count_that_fails_leaves_no_green(bot, hub, path, how, state):
    bot.propose()
    hub.review(1, "bob")
    assert bot.count()[0] == "success"
    hub.fail("GET", path, how, times=99)
    found, text = bot.count(code=3)
    assert (found, text[:12]) == (state, "Not checked:")


def test_a_broken_config_on_the_protected_branch_is_an_error_and_no_pass(bot, hub):
    bot.propose(rules={CONFIG: "floor: [\n"})
    hub.review(1, "bob")
    bot.handle(code=2)
    assert bot.status()[0] == "error"
    assert "Not routed" in bot.summary()


def test_an_approval_withdrawn_during_the_count_does_not_end_green(bot, hub):
    bot.propose()
    approval = hub.review(1, "bob")
    hub.on("POST", "/statuses/", lambda: hub.dismiss(1, approval))
    assert bot.count() == ("pending", "Still needs 1 approval")


def test_a_pusher_stays_one_after_the_branch_is_restored(bot, hub):
    bot.propose()
    head = bot.push({"shop/notes.py": "LIMIT = 2\n"}, by="jo")
    hub.review(1, "jo")
    assert bot.count()[0] == "pending"
    hub.git("update-ref", "-d", "refs/heads/feature")
    hub.record_push("feature", head, "0" * 40, "alice")
    hub.push("feature")
    hub.reopen(1)
    assert bot.count()[0] == "pending"


def test_the_gate_recovers_once_the_config_is_fixed(bot, hub):
    bot.propose()
    hub.review(1, "bob")
    assert bot.count()[0] == "success"
    bot.protect({CONFIG: "floor: [\n"})
    bot.handle("push", None, None, "--lane", "gate")
    assert bot.status()[0] == "error"
    bot.protect({CONFIG: "floor: []\n"})
    bot.handle("push", None, None, "--lane", "gate")
    bot.handle("schedule")
    assert bot.status()[0] == "success"


def test_a_push_that_was_merged_long_ago_does_not_bar_a_reviewer(bot, hub):
    bot.propose(branch="develop")
    bot.push({"old.txt": "x\n"}, "develop", by="bob")
    hub.merge(1)
    bot.push({"new.txt": "x\n"}, "develop")
    number = hub.open_pull("develop")
    hub.review(number, "bob")
    assert bot.count(number)[0] == "success"


def test_an_owner_who_updates_the_branch_and_objects_is_not_outvoted(bot, hub):
    bot.propose(rules={FILE: lesson(scope="shop/", kind="incident", owner="@dana")})
    bot.protect({"other.txt": "x\n"})
    hub.work.git("switch", "-q", "feature")
    hub.work.git("merge", "-q", "--no-edit", "main")
    hub.push("feature", by="dana")
    hub.review(1, "dana", "CHANGES_REQUESTED")
    for who in ("bob", "carol", "erin"):
        hub.review(1, who)
    assert bot.count()[0] == "pending"


def test_a_kept_clone_can_fetch_release_slash_one_after_release_is_deleted(bot, hub):
    bot.protect({"a.txt": "x\n"})
    hub.work.git("branch", "release")
    hub.push("release")
    bot.propose(base="release")
    bot.count()
    assert bot.status(context=f"{GATE}/release") == ("pending", "Still needs 1 approval")
    hub.close(1)
    hub.git("update-ref", "-d", "refs/heads/release")
    hub.work.git("branch", "-m", "release", "release/1")
    hub.push("release/1")
    number = hub.open_pull("feature", base="release/1")
    bot.runs -= 1  # The same state folder, as the service has.
    bot.count(number)
    assert bot.status(hub.pulls[number].head_sha, f"{GATE}/release/1") == ("pending", "Still needs 1 approval")


def test_an_owner_named_by_email_gives_way_to_one_more_approval(bot, hub):
    bot.propose(PAY, {CONFIG: HIGH, "CODEOWNERS": "billing/ dana@example.com\n"})
    hub.review(1, "bob")
    hub.review(1, "dana")
    bot.handle()
    assert bot.status() == ("pending", "Still needs 1 more approval")
    assert "matches no account" in bot.summary()


def test_a_sweep_that_is_cut_short_leaves_no_green_and_the_schedule_finishes_it(bot, hub):
    for number in (1, 2):
        bot.propose({f"billing/{number}.py": "FEE = 1\n"}, {CONFIG: "floor: []\n"}, branch=f"change-{number}")
        hub.review(number, "bob")
    bot.handle("schedule")

    def states():
        return [bot.status(each.head_sha)[0] for each in hub.pulls.values()]

    assert states() == ["success", "success"]
    bot.protect({CONFIG: "floor: [{paths: [billing/1.py], level: high}]\n"})
    hub.on("GET", "/pulls/2/reviews$", lambda: hub.rate_limit(wait=1800))
    bot.handle("push", None, None, "--lane", "gate", code=3)
    assert states() == ["pending", "pending"]
    bot.handle("schedule")
    assert states() == ["pending", "success"]


def test_history_raises_the_level_where_the_config_lets_it(bot, hub):
    for number in range(5):
        hub.work.commit({"shop/past.py": f"STEP = {number}\n"})
    bot.propose(None, {CONFIG: "risk: {high_from: 0.001}\n"})
    assert bot.count() == ("pending", "Still needs 2 approvals")


def test_an_empty_pull_request_needs_one_approval(bot, hub):
    bot.propose({"a.txt": "a\n"}, {CONFIG: "approvals: {low: 0}\n"})
    assert bot.count()[0] == "success"
    bot.push({"a.txt": None})
    bot.handle()
    assert bot.status() == ("pending", "Still needs 1 approval")
    assert "changes no file. Still needs 1 approval." in bot.summary()
    hub.review(1, "bob")
    assert bot.count()[0] == "success"


def test_the_summary_names_the_line_that_is_not_read(bot):
    bot.propose(rules={FILE: "| Rule | Files | Kind |\n|-|-|-|\n| Keep the limit | shop/notes.py | incident |\n"})
    bot.handle()
    assert bot.status() == ("pending", "Still needs 2 approvals")
    assert "line 3: this row of a table is not read" in bot.summary()
