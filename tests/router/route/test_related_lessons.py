"""The order of a route's lessons, the related ones from outside their scope, and the index."""

import random

import pytest

from lesson_files import FILE, lesson
from made_up_secrets import leaked, made_up_secrets
from repos import Repo

FEES = """\
CARD_FEE_RATE = Decimal("0.015")


def card_fee(order):
    return (order.total * CARD_FEE_RATE).quantize(CENT, rounding=ROUND_HALF_EVEN)
"""
WEEKLY = """\
from shop.fees import CARD_FEE_RATE


def weekly_fees(orders):
    return sum(to_cents(order.total * CARD_FEE_RATE) for order in orders)
"""
ON_FEES = {"title": "Card fees round half-even", "scope": "shop/fees.py", "why": "the bank rounds each fee so."}
OTHERS = [
    ("Scripts print, and do not log", "we paste their output."),
    ("Avatars are square", "the old app crops them."),
    ("Parcels leave on weekdays", "the carrier rests."),
    ("Vouchers never stack", "marketing lost a fortune."),
]
SUBJECTS = ["avatar", "parcel", "voucher", "invoice", "basket", "coupon", "review", "address", "wishlist", "banner"]
RULES = ["are cached for an hour", "keep their history", "are never sorted twice", "load lazily", "have one owner"]


def others(first=2, **fields):
    return "".join(
        lesson(number, title, why=why, kind="convention", **{"scope": "README.md", **fields})
        for number, (title, why) in enumerate(OTHERS, first)
    )


def teach_fees(repo, files=None, pin="shop/fees.py:1-5 @ {}", **fields):
    commit = repo.commit({"shop/fees.py": FEES, "README.md": "# Shop\n", **(files or {})})
    repo.commit({FILE: lesson(**{**ON_FEES, "evidence": pin.format(commit[:9]), **fields}) + others()})


def related(repo, files):
    repo.write(files)
    return repo.route()["related"]


def strong(repo, files):
    return [
        (each["id"], each["path"], each["start"], each["because"]) for each in related(repo, files) if each["strong"]
    ]


def test_the_shops_fee_lesson_reaches_a_new_file(tmp_path):
    assert Repo(tmp_path).run("demo", "--build", "shop", "--scenario", "report-half-up").code == 0
    shop = Repo(tmp_path / "shop")
    shop.git("switch", "-q", "main")
    found = related(shop, {"shop/weekly.py": WEEKLY.replace("shop.fees", "shop.report")})
    assert [each["strong"] for each in found] == [True, False, False]
    assert [found[0][key] for key in ("id", "path", "start", "end")] == ["L-001", "shop/weekly.py", 5, 5]
    text = " ".join(shop.run("route").out.split())
    assert "shop/weekly.py:5 uses CARD_FEE_RATE, as its evidence does" in text
    assert text.startswith("LOW")
    assert found[1]["id"] not in text


def test_json_has_the_best_three_and_the_text_is_quiet_if_nothing_is_near(repo):
    teach_fees(repo)
    found = related(repo, {"shop/tea.py": "def brew(tea):\n    return steep(tea)\n"})
    assert [each["strong"] for each in found] == [False] * 3
    assert found[0]["because"] == "shares no word with it, and is only in the folder of its evidence"
    assert found[1]["because"] == "shares no word with it, and few lessons are nearer"
    assert "L-00" not in repo.run("route").out


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "exception", "expires": "2999-01-01"},
        {"status": "retired"},
        {"status": "stale"},
        {"expires": "2001-01-01"},
        {"expires": "soon"},
        {"scope": "shop/**"},
        {"scope": "**/*.py", "when": "`round($$$)`"},
    ],
    ids=str,
)
def test_what_is_never_related(repo, fields):
    teach_fees(repo, **fields)
    found = [each["id"] for each in related(repo, {"shop/weekly.py": WEEKLY})]
    assert len(found) == 3
    assert "L-001" not in found


def test_a_lesson_whose_evidence_has_changed_is_not_related(repo):
    teach_fees(repo)
    repo.commit({"shop/fees.py": FEES.replace("HALF_EVEN", "HALF_UP")})
    assert "L-001" not in [each["id"] for each in related(repo, {"shop/weekly.py": WEEKLY})]


def test_a_folders_lesson_stays_in_its_folder(repo):
    commit = repo.commit({"shop/fees.py": FEES})
    repo.commit({f"shop/{FILE}": lesson(**{**ON_FEES, "scope": "fees.py", "evidence": f"fees.py:1-5 @ {commit[:9]}"})})
    assert related(repo, {"admin/weekly.py": WEEKLY}) == []
    assert repo.route("--index")["index"] == []
    assert [each[:2] for each in strong(repo, {"shop/weekly.py": WEEKLY})] == [("L-001", "shop/weekly.py")]


def test_evidence_is_found_after_a_squash_and_a_shift(repo):
    repo.commit({"README.md": "# Shop\n"})
    repo.write({"shop/fees.py": FEES})
    given = "--title", "Half-even", "--kind", "decision", "--why", "the bank.", "--taught-by", "@dana"
    assert repo.run("lessons", "add", *given, "--evidence", "shop/fees.py:1-5").code == 0
    repo.commit({"shop/fees.py": "import os\n" * 30 + FEES, FILE: f"{repo.read(FILE)}\n{others()}"})
    assert [each[0] for each in strong(repo, {"shop/weekly.py": WEEKLY})] == ["L-001"]


def test_what_is_not_changed_code(repo):
    teach_fees(repo, {".gitattributes": "built/** linguist-generated\n"})
    assert repo.run("lessons", "export", "agents", "coderabbit", "copilot").code == 0
    assert "fee" in repo.read("AGENTS.md")
    reasons = {each["id"]: each["because"] for each in related(repo, {"tea.py": "brew()\n"})}
    assert reasons["L-001"].startswith("shares no word")
    repo.git("clean", "-fdq")
    generated = {"built/weekly.py": WEEKLY, "poetry.lock": WEEKLY, "shop/out.py": f"# @generated\n{WEEKLY}"}
    assert related(repo, {**generated, FILE: f"{repo.read(FILE)}\n{WEEKLY}"}) == []


def test_code_that_cannot_repeat_the_mistake_is_not_strong(repo):
    teach_fees(repo, {"shop/moved.py": WEEKLY, "shop/wrapped.py": WEEKLY.replace("weekly", "daily")})
    files = {
        "tests/test_weekly.py": WEEKLY.replace("order", "sale"),
        "docs/fees.md": "Card fees use `CARD_FEE_RATE`.\n",
        "shop/note.py": "from shop.fees import CARD_FEE_RATE\n# Card fees use CARD_FEE_RATE.\n",
        "db/seeds.py": WEEKLY.replace("order", "row"),
        "setup.py": WEEKLY.replace("order", "item"),
        "shop/moved.py": None,
        "shop/elsewhere.py": f"{'x = 1' * 99}\n{WEEKLY}",
        "shop/wrapped.py": WEEKLY.replace("weekly", "daily").replace("sum(", "sum(\n        "),
    }
    assert strong(repo, files) == []


RARE_NAMES = [
    ("a/pay.py", "for n in range(MAX_TRIES):\n", "b/refund.py", "wait(\n    MAX_TRIES,\n)\n", 2, "MAX_TRIES"),
    ("a/load.py", "copy(rows, MeterRead)\n", "b/fill.py", "MeterRead.objects.create()\n", 1, "MeterRead"),
    ("a/text.py", "def slugify(x): ...\n", "b/move.py", "post.link = slugify(y)\n", 1, "slugify"),
    ("a/sum.ts", "let a = toMinorUnits(b);\n", "b/cart.ts", "c = toMinorUnits(d) / 9;\n", 1, "toMinorUnits"),
    ("a/idle.go", "const idleCutoff = 15\n", "b/keep.go", "t = u\n\t* idleCutoff\n", 2, "idleCutoff"),
    ("a/shut.rb", "Posting.where(a: 1).hide\n", "b/purge.rb", "Posting.delete_all\n", 1, "Posting"),
    ("a/net.rs", "let a = n - HEADROOM;\n", "b/tls.rs", "let b = HEADROOM + 1;\n", 1, "HEADROOM"),
    ("a/Eq.cs", "bool SlowEquals(int a) {}\n", "b/Hook.cs", "var c = Eq.SlowEquals(d);\n", 1, "SlowEquals"),
]


@pytest.mark.parametrize("more_lessons", [0, 200])
def test_a_long_new_file_that_uses_a_rare_name_of_the_evidence_shows_the_lesson(repo, more_lessons):
    commit = repo.commit({path: evidence for path, evidence, *_ in RARE_NAMES})
    lessons = [
        lesson(number, "Zz", scope=path, evidence=f"{path}:1 @ {commit[:9]}")
        for number, (path, *_) in enumerate(RARE_NAMES, 1)
    ]
    repo.commit(
        {FILE: "".join([*lessons, *(lesson(20 + n, SUBJECTS[n % 10], scope="a") for n in range(more_lessons))])}
    )
    rest = "".join(f"field{number} = other{number}(value{number});\n" for number in range(30))
    for number, (_, _, path, code, line, name) in enumerate(RARE_NAMES, 1):
        expected = f"L-{number:03}", path, line, f"uses {name}, as its evidence does"
        assert strong(repo, {path: code + rest}) == [expected]
        repo.write({path: None})


def test_a_name_in_a_comment_or_an_import_or_from_a_library_is_not_strong(repo):
    evidence = 'def fee():\n    raise ValueError(BAD_INPUT)\n    return Decimal(CARD_FEE_RATE).quantize("SELECT")\n'
    teach_fees(repo, {"shop/fees.py": evidence}, pin="shop/fees.py:1-3 @ {}")
    files = {
        "shop/trailing.py": "x = 1  # As with CARD_FEE_RATE.\n",
        "shop/docstring.py": 'def a():\n    """Card fees are\n    not CARD_FEE_RATE here.\n    """\n',
        "shop/block.ts": "/*\nsee CARD_FEE_RATE\n*/\n",
        "shop/imports.py": "from shop.fees import (\n    CENT,\n    CARD_FEE_RATE,\n)\n",
        "shop/image.py": 'def shrink(image, size, depth):\n    return image.quantize(Decimal(depth), size, "SELECT")\n',
        "shop/check.py": "def check(image, size):\n    if image.width > size:\n        raise ValueError(BAD_INPUT)\n",
    }
    assert strong(repo, files) == []


def test_a_single_word_that_means_something_else_is_not_strong(repo):
    evidence = "LIMIT = 3\ndef close(account):\n    return Schema.safe_parse(account)\n"
    teach_fees(repo, {"shop/fees.py": evidence}, pin="shop/fees.py:1-3 @ {}")
    rest = "".join(f"field{number} = other{number}(value{number})\n" for number in range(9))
    codes = "file.close()", "close = 1", "LIMIT = 50\npage(LIMIT)", "run('SELECT 1 LIMIT 1')", "ip.safe_parse(x)"
    assert strong(repo, {f"shop/part_{number}.py": f"{code}\n{rest}" for number, code in enumerate(codes)}) == []


@pytest.mark.parametrize(
    ("title", "code", "is_shown"),
    [
        ("Work fees out with card_fee", "total = card_fee(sale)", True),
        ("Changes to card_fee need two reviewers", "total = card_fee(sale)", False),
        ("Routes are rate limited", '@app.post("/tea")', True),
        ("Route order is part of the API", '@app.post("/tea")', False),
        ("Numeric IDs live on", "show(IDs)", False),
    ],
)
def test_a_lesson_about_its_own_lines_is_not_shown_to_others(repo, title, code, is_shown):
    teach_fees(repo, title=title)
    rest = "".join(f"field{number} = other(value)\n" for number in range(4))
    assert bool(strong(repo, {"shop/tea.py": f"{code}\n{rest}"})) is is_shown


def test_in_a_large_repository_a_word_of_the_title_must_back_a_name_up(repo):
    files = {f"shop/part_{number}.py": f"x = {number}\n" for number in range(60)}
    teach_fees(repo, {**files, "shop/fees.py": "render_text(rate)\n"}, pin="shop/fees.py:1 @ {}")
    assert strong(repo, {"shop/tea.py": "render_text(tea)\n"}) == []
    assert [each[0] for each in strong(repo, {"shop/tea.py": "render_text(fee)\n"})] == ["L-001"]


def test_a_name_that_is_all_over_the_repository_is_not_strong(repo):
    teach_fees(
        repo, {f"shop/part_{number}.py": f"fee = order.total * CARD_FEE_RATE + {number}\n" for number in range(8)}
    )
    assert strong(repo, {"shop/weekly.py": WEEKLY}) == []


def test_a_call_that_the_why_names_is_strong_and_a_path_alone_is_no_reason(repo):
    title, why = "Outbound calls use shop.lib.curl", "requests.get follows redirects to private addresses."
    repo.commit({"README.md": "# Shop\n", FILE: lesson(1, title, scope="shop/partners", why=why) + others()})
    repo.write({"shop/lib/text.py": "x = 1\n"})
    assert (
        related(repo, {"shop/note.py": "# See the redirects.\n"})[0]["because"] == 'only has "redirects", like its why'
    )
    found = strong(repo, {"shop/bulk.py": "def pause(hook_url):\n    requests.get(hook_url)\n"})
    assert found == [("L-001", "shop/bulk.py", 2, "uses requests.get, which it names")]


def test_doing_what_the_title_names_is_strong_and_reading_or_half_of_it_is_not(repo):
    lessons = lesson(1, "Never use z.string().email()", scope="lib/*.ts") + lesson(
        2, "Rotated scans swap pageWidth and the height", scope="lib/*.ts"
    )
    repo.commit({"README.md": "# Shop\n", FILE: lessons + others(3)})
    rest = "".join(f"const field{number} = other{number}(value{number});\n" for number in range(12))
    assert strong(repo, {"app/form.ts": f"const name = z.string();\nshow(pageWidth);\n{rest}"}) == []
    found = strong(repo, {"app/form.ts": f"const to = z.string().email();\n{rest}"})
    assert found == [("L-001", "app/form.ts", 1, "uses z.string, which it names")]


def test_removed_code(repo):
    view = "def refund(order, user):\n    assert_same_store(order, user)\n    pay_back(order)\n"
    repo.commit({"shop/views.py": view, "README.md": "# Shop\n"})
    repo.commit({FILE: lesson(1, "Call assert_same_store for each order", scope="shop/access/*.py") + others()})
    found = strong(repo, {"shop/views.py": view.replace("    assert_same_store(order, user)\n", "")})
    assert found == [("L-001", "shop/views.py", 2, "removes a use of assert_same_store, which it names")]
    reworded = strong(repo, {"shop/views.py": view.replace("store(order, user)", "store(sale, buyer)")})
    assert [each[3] for each in reworded] == ["uses assert_same_store, which it names"]


@pytest.mark.parametrize(
    ("title", "comment"),
    [
        ("Gebühren werden kaufmännisch gerundet", "die Gebühr berechnen"),
        ("Комиссия округляется до чётного", "считаем комиссию"),
        ("手续费按银行家舍入", "计算手续费"),
    ],
)
def test_other_natural_languages(repo, title, comment):
    repo.commit({"README.md": "# Shop\n", FILE: others(1) + lesson(9, title, scope="README.md", why="-")})
    found = related(repo, {"tea.py": f"x = 1\ny = 2  # {comment}\n"})
    assert (found[0]["id"], found[0]["start"], found[0]["because"][:8]) == ("L-009", 2, "only has")


def test_a_big_change_makes_nothing_strong_by_chance_and_hides_nothing(repo):
    teach_fees(repo)
    chance, words = random.Random(1), " ".join(f"{title} {why}" for title, why in OTHERS).replace(",", "").split()
    words += [f"other{number}" for number in range(100)]
    files = {
        f"shop/part_{number}.py": "".join(f"{chance.choice(words)}({chance.choice(words)})\n" for _ in range(200))
        for number in range(40)
    }
    assert [each[0] for each in strong(repo, {**files, "shop/weekly.py": WEEKLY})] == ["L-001"]


def test_a_reason_never_holds_a_secret(repo):
    secrets = made_up_secrets(5)[::4]
    files = {f"old/{number}.py": f"{each.text}\n" for number, each in enumerate(secrets)}
    commit = repo.commit({**files, "README.md": "# Shop\n"})
    repo.commit(
        {
            FILE: "".join(
                lesson(n, "Zz", scope=path, evidence=f"{path} @ {commit[:9]}") for n, path in enumerate(files, 1)
            )
        }
    )
    reasons = []
    for each in secrets:
        reasons += [found["because"] for found in related(repo, {"new.py": f"call('{each.values[0]}')\n"})]
    assert "shares a value with it that may be a secret" in reasons
    assert leaked(secrets, "\n".join(reasons)) == []


@pytest.fixture
def many(repo):
    """200 lessons, of which 30 are on `src/**`."""
    chance, texts = random.Random(2), []
    for number in range(1, 201):
        title = f"{chance.choice(SUBJECTS).title()} items {chance.choice(RULES)}"
        scope = "src/**" if number <= 30 else "lib/**"
        texts.append(
            lesson(number, title, kind="convention", scope=scope, why=f"users lost a {chance.choice(SUBJECTS)}.")
        )
    texts[28] = lesson(
        29, "Every new endpoint needs a rate limit", kind="convention", scope="src/**", why="we fell over."
    )
    repo.commit({"src/app.py": "x = 1\n", "lib/a.py": "x = 1\n", FILE: "".join(texts)})
    return repo


def test_the_lesson_on_endpoints_comes_first_for_a_new_one(many):
    endpoints = {
        "src/bulk.py": '@app.post("/items/bulk-delete")\ndef bulk_delete(ids):\n    Item.remove(ids)\n',
        "src/wipe.py": "def bulk_delete(request):\n    Item.objects.filter(id__in=request.POST).delete()\n",
        "src/bulk.ts": "router.delete('/items', async (req, res) => {\n  await items.remove(req.body.ids);\n});\n",
        "src/Bulk.java": '@DeleteMapping("/items")\nvoid bulkDelete(List<Long> ids) { items.remove(ids); }\n',
        "src/Bulk.cs": '[HttpPost("bulk-delete")]\npublic Task BulkDelete(Guid[] ids) => _items.Remove(ids);\n',
        "src/bulk.go": "func bulkDelete(w http.ResponseWriter, r *http.Request) {\n\titems.Remove(r)\n}\n",
    }
    for path, text in endpoints.items():
        many.write({path: text})
        lessons = many.route()["lessons"]
        assert (path, len(lessons), lessons[0]["id"]) == (path, 30, "L-029")
        many.write({path: None})


def test_the_lesson_on_the_changes_subject_comes_before_those_that_share_a_noun(many):
    changes = {
        "Background jobs must be idempotent": (
            "src/a.py",
            "@shared_task\ndef send_invoice(invoice):\n    invoice.go()\n",
        ),
        "Migrations must be reversible": ("src/V7.sql", "ALTER TABLE invoice DROP COLUMN banner;\n"),
        "Retries need jitter": ("src/b.py", "for attempt in range(5):\n    parcel = load(parcel)\n"),
        "Outbound calls need a timeout": ("src/c.py", "def find(address):\n    return requests.get(address)\n"),
        "Store times in UTC": ("src/d.py", "def pay(basket):\n    basket.paid = datetime.now()\n"),
    }
    added = (lesson(number, title, kind="convention", scope="src/**") for number, title in enumerate(changes, 201))
    many.commit({FILE: many.read(FILE) + "".join(added)})
    for title, (path, text) in changes.items():
        many.write({path: text})
        assert many.route()["lessons"][0]["title"] == title
        many.write({path: None})


def test_the_order_of_lessons_that_apply(repo):
    commit = repo.commit({"shop/fees.py": f"{FEES}\n\nUNIT = 1\n"})
    lessons = [
        {"scope": "**"},
        {"scope": "shop/fees.py"},
        {"scope": "shop/fees.py", "evidence": f"shop/fees.py:1 @ {commit[:9]}"},
        {"scope": "**/*.py", "when": "`sleep($$$)`"},
        {"scope": "**", "evidence": f"shop/fees.py:8 @ {commit[:9]}"},
    ]
    repo.commit({FILE: "".join(lesson(number, "Zz", kind="domain", **each) for number, each in enumerate(lessons, 1))})
    repo.write({"shop/fees.py": f"{FEES}\n\nUNIT = sleep(2)\n"})
    assert [each["id"] for each in repo.route()["lessons"]] == ["L-005", "L-004", "L-003", "L-002", "L-001"]


def test_the_index_has_each_active_lesson_best_first(repo):
    teach_fees(repo)
    quiet = lesson(8, "Slow is fine", kind="exception", scope="README.md", expires="2999-01-01")
    repo.commit({FILE: others() + lesson(7, status="retired") + quiet + repo.read(FILE).split("## L-002")[0]})
    repo.write({"shop/weekly.py": WEEKLY})
    index = repo.route("--index")["index"]
    assert index[0] == "L-001 (decision) Card fees round half-even. Why: the bank rounds each fee so."
    assert index[-1] == "L-008 (exception, which excuses nothing in this change) Slow is fine."
    assert sorted(line[:5] for line in index) == ["L-001", "L-002", "L-003", "L-004", "L-005", "L-008"]
    assert "\n".join(index) in repo.run("route", "--index", "--format", "markdown").out
    assert "index" not in repo.route()


def test_a_long_index_keeps_titles_before_whys_and_says_what_is_left_out(many):
    many.commit({FILE: many.read(FILE).replace("- why: ", f"- why: {'it went wrong and ' * 30}")})
    many.write({"tea.py": "brew()\n"})
    index = many.route("--index")["index"]
    assert (len(index), "Why: it went" in index[0], "Why" in index[-1]) == (200, True, False)
    many.commit({FILE: many.read(FILE).replace(" items ", " of the kind that customers see in the shop's app " * 2)})
    many.write({"tea.py": "steep()\n"})
    text = many.run("route", "--index", "--format", "markdown").out
    assert 15_000 < len(text) <= 18_000
    assert "did not fit: see `review-loop lessons search WORDS`" in text
