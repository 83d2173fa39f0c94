"""Which fixes and reverts suggest a lesson, and in what order."""

from lesson_files import edited
from lessons.suggestions.shop import CART, FILES, RETRIED, RETRY, commit, fix, revert, suggest

LINK = """\
def link_to(page, address):
    target = page.resolve(address)
    label = page.title_of(target)
    return page.anchor(target, label)
"""
SAFE = edited(LINK, "page.resolve(address)", "page.resolve(address, schemes=WEB_ONLY)")


def suggested(repo):
    return [(each["title"], each["source"]["text"]) for each in suggest(repo)["drafts"]]


def test_an_unexplained_line_comes_before_one_that_explains_itself_and_a_routine_fix_is_left_out(repo):
    names = "plain.py", "explained.py", "silent.py"
    commit(repo, {name: LINK.replace("page", name[:-3]) for name in names}, "Start")
    explained = edited(SAFE, "    target =", "    # Only the web, because a script could run.\n    target =")
    silent = edited(
        SAFE, "    return", "\n    # An anchor, because it can be styled.\n    return"
    )  # About another line.
    subjects = "Fix dead mail schemes", "Fix XSS from titles", "Fix CVE-2026-1234"
    for name, text, subject in zip(names, (SAFE, explained, silent), subjects, strict=True):
        commit(repo, {name: text.replace("page", name[:-3])}, subject)
    drafts = suggest(repo)["drafts"]
    assert [(each["scope"][0], each["kind"]) for each in drafts] == [
        ("silent.py", "decision"),
        ("explained.py", "decision"),
    ]


def test_fixes_are_grouped_by_cause_and_repeats_count_once(repo):
    commit(repo, {CART: FILES[CART]}, "Start")
    for number in range(3):
        fix(repo, f"Fix the lost coupon, try {number}", f"coupons = checked_again(coupons, {number})")
    assert suggested(repo) == []
    fix(repo, "Fix rounding of foreign money", "self.convert(rates.today())", day="2026-04-01")
    fix(repo, "Fix the lost coupon for good", "coupons = self.ledger.valid(coupons)", day="2026-05-01")
    (draft,) = [each for each in suggest(repo)["drafts"] if "coupon" in each["title"]]
    subjects = [repo.git("log", "-1", "--format=%s", each) for each in draft["source"]["commits"]]
    assert (draft["source"]["text"], ["lost coupon" in each for each in subjects]) == (
        "2 related fixes",
        [True] * 2,
    )


def test_a_fix_is_followed_through_later_edits_until_it_is_undone(repo):
    commit(repo, {"link.py": LINK}, "Start")
    commit(repo, {"link.py": SAFE}, "Fix XSS through other schemes")
    commit(repo, {"link.py": None, "web/link.py": edited(SAFE, "(address,", "(address.strip(),")}, "Rearrange")
    (draft,) = suggest(repo)["drafts"]
    assert (draft["evidence"][0]["path"], draft["evidence"][0]["start"]) == ("web/link.py", 2)
    commit(repo, {"web/link.py": edited(LINK, "(address)", "(address.strip())")}, "Rearrange again")
    assert suggested(repo) == []


def test_a_line_that_was_shortened_and_has_grown_back_is_no_fix(repo):
    commit(repo, {"link.py": SAFE}, "Start")
    commit(repo, {"link.py": LINK}, "Don't refuse mail schemes")
    assert len(suggested(repo)) == 1
    commit(repo, {"link.py": SAFE}, "Rearrange")
    assert suggested(repo) == []


def test_an_identical_line_in_another_function_is_not_the_fix(repo):
    other = (
        "\n\ndef refund(bank, slip):\n    bank.open_day(slip.day)\n    time.sleep(pause_for_bank)\n    bank.pay(slip)\n"
    )
    commit(repo, {RETRY: FILES[RETRY]}, "Start")
    commit(
        repo,
        {RETRY: edited(FILES[RETRY], "    answer =", "    time.sleep(pause_for_bank)\n    answer =")},
        "Fix a timing attack",
    )
    assert len(suggested(repo)) == 1
    commit(repo, {RETRY: FILES[RETRY] + other}, "Rearrange")
    assert suggested(repo) == []


def test_a_commit_need_not_say_fix_if_the_changelog_tells(repo):
    commit(repo, {"link.py": LINK, "CHANGES.md": "# Changes\n"}, "Start")
    commit(repo, {"link.py": SAFE, "CHANGES.md": "# Changes\n- Web schemes only (CVE-2026-1).\n"}, "Stricter schemes")
    commit(repo, {"link.py": edited(SAFE, "title_of(target)", "title_of(target, 40)")}, "Shorter labels")
    assert suggested(repo) == [("link_to: Stricter schemes", "a security fix")]


def test_a_revert_that_only_took_lines_out_stands_until_the_same_is_done_again(repo):
    def with_line(line):
        return {RETRY: edited(FILES[RETRY], "    answer =", f"    {line}\n    answer =")}

    commit(repo, {RETRY: FILES[RETRY]}, "Start")
    commit(repo, with_line("request.sign(gateway.key)"), "Sign each charge")
    revert(repo, "Sign each charge")
    (draft,) = suggest(repo)["drafts"]
    assert draft["evidence"] == [{"path": RETRY, "start": 2, "end": 4}]
    assert draft["question"] == "Why must `request.sign(gateway.key)` stay out of `charge`?"
    commit(
        repo, with_line("seal = vault.sign_order(order)\n    request.attach(seal)"), "Seal requests", day="2027-01-01"
    )
    assert suggested(repo) == []


def test_a_fix_that_puts_old_lines_back_is_a_revert_in_any_words(repo):
    commit(repo, {RETRY: FILES[RETRY]}, "Start", day="2026-01-01")
    commit(repo, {RETRY: RETRIED}, "Sturdier payments", day="2026-02-01")
    commit(repo, {RETRY: FILES[RETRY]}, "Fix double billing")
    (draft,) = suggest(repo)["drafts"]
    assert draft["source"]["text"] == "a change that was undone"
    assert draft["source"]["commits"] == repo.git("rev-list", "-2", "HEAD").split()


def test_a_revert_moves_to_a_second_try_that_took_another_way(repo):
    commit(repo, {RETRY: FILES[RETRY]}, "Start")
    commit(repo, {RETRY: RETRIED}, "Retry failed charges")
    revert(repo)
    other = edited(FILES[RETRY], "attempts=1", "attempts=3, once_only=order.token")
    commit(repo, {RETRY: other}, "Retry failed charges, with a token")
    assert suggested(repo) == [("charge: tried and taken back: Retry failed charges", "a revert, and a second try")]


def test_sources_rank_by_their_evidence(repo):
    def named(name, text=LINK):
        return {f"{name}.py": text.replace("page", name)}

    for name in ("copy", "hole", "note"):
        commit(repo, named(name) | {RETRY: FILES[RETRY]}, "Start")
    commit(repo, named("copy", edited(LINK, "page.title_of(target)", "list(page.labels)")), "Fix shared labels")
    commit(repo, named("hole", SAFE), "Fix XSS through other schemes")
    noted = edited(SAFE, "    target =", "    # Mail schemes must not get here from the editor.\n    target =")
    commit(repo, named("note", noted), "Fix mail schemes in drafts")
    commit(repo, {RETRY: RETRIED}, "Retry failed charges")
    revert(repo)
    assert [(each["scope"][0], each["source"]["text"]) for each in suggest(repo)["drafts"]] == [
        (RETRY, "a revert"),
        ("hole.py", "a security fix"),
        ("copy.py", "a fix"),
        ("note.py", "the comment at note.py:2, and a fix"),
    ]


def test_a_security_fix_names_its_group_even_if_rewritten(repo):
    commit(repo, {"link.py": LINK}, "Start", day="2026-01-01")
    commit(repo, {"link.py": SAFE}, "Fix XSS through other schemes", day="2026-02-20")
    commit(repo, {"link.py": edited(LINK, "page.resolve(address)", "checked(address, allow=MAIL)")}, "Fix mail links")
    assert suggested(repo) == [("link_to: Fix XSS through other schemes", "2 related fixes, one for security")]


def test_whoever_merged_it_is_asked_before_a_one_time_author(repo):
    for number in range(8):
        commit(repo, {CART: FILES[CART], "notes.txt": str(number)}, "Start")
    repo.git("config", "user.name", "Dana")
    fix(repo, "Fix XSS in coupons", "coupons = list(dict.fromkeys(coupons))", who="Visitor <v@else.test>")
    assert suggest(repo)["drafts"][0]["ask"] == ["Dana"]
