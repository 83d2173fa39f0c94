"""A pattern is ast-grep's: what ast-grep matches, we match too."""

import random

import pytest
from ast_grep_py import SgRoot

from review_loop.core.languages.patterns.grammars import grammar_of
from review_loop.core.lessons.triggers.search import SearchedFile

SOURCES = {
    "a.py": """
import os.path
from shop.models import Order
def total(order, rate=1, *rest): return sum(each.price for each in order.lines) * rate
async def pay(order): await bank.charge(order.id, amount=total(order), retry=False)
rows = [row.id for row in Order.objects.filter(paid=True)[:10] if row.id == row.id]
if order.total > 10 and not order.paid: order.save()
else: log("skipped %s" % order, {"id": order.id})
with open(path, "w") as file: file.write(str(rows))
assert total(order) == total(order), "changed"
""",
    "a.ts": """
import { z } from "zod";
const user = await db.user.findFirst({ where: { id }, take: 1 });
if (user && user.name !== "") { send(user, ...rest); } else { throw new Error("none"); }
export async function load(id: number) { return cache[id] ?? (await fetch(url)).json(); }
items.filter((item) => !item.done).map((item) => item.id as string);
try { user.save && user.save(); } catch (error) { console.log(error); } finally { close(); }
for (const item of items) { count += item.size * (1 + rate); }
""",
    "a.java": """
class Shop {
    private final Map<String, Order> orders = new HashMap<>();
    void pay(Order order) throws IOException {
        if (order == null || order.total() < 0) { throw new IllegalStateException("none"); } else { count++; }
        orders.values().stream().filter(each -> each.isPaid()).forEach(System.out::println);
        long wait = Math.min(limit, (long) order.age() * 2);
    }
}
""",
    "a.rs": """
fn pay(order: &Order) -> Result<u8, Error> {
    let total = order.lines.iter().map(|line| line.price * 2).sum();
    if total > limit && !order.paid { bank::charge(&order, total)?; } else { skip(); }
    for line in order.lines { seen.insert(line.id, line.clone()); }
    Ok(total as u8)
}
""",
    "a.rb": """
order = Order.find_by(id: params[:id], paid: false)
redirect_to root_path, notice: "none" if order.nil?
order.lines.each { |line| line.update(price: line.price * 2) }
expect(order.total(rate)).to eq(10)
""",
    "a.cs": """
class Shop {
    async Task Pay(Order order) {
        var rows = await db.Orders.Where(each => each.Id == order.Id).ToListAsync();
        if (rows.Count > 0 && !order.Paid) { bank.Charge(order, retry: false); } else { throw new Error("none"); }
    }
}
""",
}
WHOLE = ("expression", "statement", "call", "invocation", "operator", "assignment", "definition", "binary")
LISTS = ("arguments", "argument_list", "parameters", "block")
LEAVES = ("identifier", "constant", "integer", "number")


def descendants(node):
    found = [node]
    for each in found:
        found += each.named_children()
    return found


def with_holes(node, rng):
    """The node's text, with holes for some of its parts. Parts with the same text get the same name."""
    inner = [each for each in descendants(node)[1:] if each.kind().endswith((*WHOLE, *LISTS, *LEAVES))]
    text, offset, untouched, names = node.text(), node.range().start.index, node.range().end.index, {}
    for part in sorted(rng.sample(inner, min(len(inner), rng.randint(0, 3))), key=lambda n: -n.range().start.index):
        start, end = part.range().start.index, part.range().end.index
        hole = rng.choice(["$_", "$$ANY", names.setdefault(part.text(), f"$V{len(names)}")])
        if part.kind().endswith(LISTS) and part.text()[0] in "({":
            hole = part.text()[0] + rng.choice(["$$$", f"$$$REST{start}"]) + part.text()[-1]
        if end <= untouched:
            text, untouched = text[: start - offset] + hole + text[end - offset :], start
    return text


@pytest.mark.parametrize("path", SOURCES)
def test_what_ast_grep_matches_is_matched(path):
    rng, file = random.Random(1), SearchedFile(path, SOURCES[path])
    root = SgRoot(file.text, grammar_of(path).name).root()
    nodes = [each for each in descendants(root) if each.kind().endswith(WHOLE) and "\n" not in each.text()]
    compared = 0
    for node in rng.choices(nodes, k=120):
        pattern = with_holes(node, rng)
        try:
            theirs = root.find_all(pattern=pattern)
        except RuntimeError:
            continue
        # It also accepts a pattern that is only holes, and misreads some that it does not find where they came from.
        if node in theirs and any(letter.islower() for letter in pattern):
            ours = {match.start for match in file.find(pattern)}
            assert {each.range().start.line + 1 for each in theirs} <= ours, pattern
            compared += 1
    assert compared > 50
