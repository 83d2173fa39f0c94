"""Signatures show how to call the code, and nothing else. Here all that must not be shown has `zq` or 77."""

import random
import re

import pytest

from review_loop.core.languages.syntax.stubs import stub_lines
from review_loop.core.languages.syntax.tree import Tree
from review_loop.core.languages.table import language_of

PYTHON = '''\
"""zq"""
import zq
LIMIT: int = 77  # zq
_zq = 1
if zq:
    zq2 = 2

@dataclass(frozen=zq)
class Cart(Base, metaclass=zq):
    """zq"""
    owner: str
    size: Annotated[int, Field(gt=77)] = zq
    @property
    def total(self) -> int: return zq
    def __len__(self): return 77
    def _zq(self): ...

async def cost(
    cart: Cart,  # zq
    rate=lambda: zq, *, mode: Literal["air", 77] = "zq",
) -> int:
    def zq(): ...
    class Zq: zq = 1
'''
TYPESCRIPT = """\
import { zq } from "./zq";
export const LIMIT: number = 77, RATES = { zq: 1, find(n = 77) { return zq } };
const zq1 = () => 77;
interface Options { rate?: number }
interface Zq { zq: number }
/** zq */
export interface Cart { owner?: string; /* zq */ total(): number }
export type Mode = "air" | 77;
export enum Size { Small = 77, Large }
export class Till {
  open = zq;
  private zq = 1;
  #zq2 = 2;
  constructor(public owner: string = "zq") { zq() }
  @zq(77) ring = (n: number) => zq;
}
export const cost = ({ rate = 77 }: Options, cart = zq()): number => zq * 77;
export default async function (cart: Cart) { const zq = () => 77 }
export { helper } from "./other";
"""
GO = """\
package shop
import "zq"
const ( Limit = 77; zq = 1 )
var Rates = map[string]func(){"zq": func() { zq() }}
// zq
type Cart struct { Owner string `zq`; zq int; Sizes [77]int }
type Till interface { Ring(n int) error }
func (c *Cart) Total() (int, error) { type Zq struct{}; return 77, nil }
func zq2() {}
"""
JAVA = """\
package shop;
public class Cart {
  public static final int LIMIT = 77;
  private int zq = 1;
  public enum Size { SMALL(77) }
  @Max(77) public int total(@Min(77) int n) { return zq; }
  private void zq() {}
}
"""
RUST = """\
pub const LIMIT: u32 = 77;
pub struct Cart { pub owner: String, zq: u32 }
pub enum Size { Small = 77 }
impl Cart { pub fn total(&self) -> u32 { zq } fn zq() {} }
"""
SOURCES = {
    "a.py": PYTHON,
    "a.ts": TYPESCRIPT,
    "a.go": GO,
    "a.java": JAVA,
    "a.rs": RUST,
    "a.js": "function cost(cart, rate = 77) { return zq }\nfunction zq() {}\nmodule.exports = { cost };\n",
}


SHOWN = {
    "a.py": [
        "LIMIT: int = ...",
        "@dataclass",
        "    owner: str",
        "    def __len__(self): ...",
        'async def cost(cart: Cart, rate=..., *, mode: Literal["air", ...] = ...) -> int: ...',
    ],
    "a.ts": [
        "export const LIMIT: number = ...",
        "interface Options",
        "    owner?: string",
        "    Large",
        "    ring = (n: number) => ...",
        "export const cost = ({ rate = ... }: Options, cart = ...): number => ...",
        "export default async function (cart: Cart) ...",
    ],
    "a.go": ["package shop", "const Limit = ...", "    Owner: string", "func (c *Cart) Total() (int, error) ..."],
    "a.java": ["public class Cart", "    static LIMIT: int", "        SMALL", "    public int total(int n) ..."],
    "a.rs": ["pub const LIMIT: u32 = ...", "    owner: String", "    pub fn total(&self) -> u32 ..."],
    "a.js": ["export function cost(cart, rate = ...) ..."],
}


@pytest.mark.parametrize("path", SOURCES)
def test_a_stub_shows_the_public_interface_and_no_more(path):
    lines = stub_lines(Tree(SOURCES[path], language_of(path)))
    assert [line for line in SHOWN[path] if line not in lines] == []
    assert not re.search(r"(?i)zq|77", "\n".join(lines))


@pytest.mark.parametrize("path", SOURCES)
def test_source_that_does_not_parse_shows_no_value(path):
    chance, source = random.Random(path), SOURCES[path]
    for at in chance.sample(
        [found.start() for found in re.finditer(r"[(){}:=]", source)], k=min(30, len(source) // 12)
    ):
        tree = Tree(source[:at] + source[at + 1 :], language_of(path))
        assert not tree.syntax_errors or "77" not in "\n".join(stub_lines(tree)), tree.text
