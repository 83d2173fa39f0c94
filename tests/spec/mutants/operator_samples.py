"""A program in each language, full of the constructs that are awkward to mutant in or to probe."""

PYTHON = '''\
"""Prices."""
from __future__ import annotations

import logging
from dataclasses import dataclass, field

RATES = {"dé": 0.19, "fr": 2e-1, "us": .5, "mask": 0xFF, "big": 1_000, "mode": 0o644, "zero": 00, "wave": 2j}
NAMES = ("a" "b", r"\\d", b"x", f"{RATES!r:>10}", """long""", "", \'\'\'\'\'\')
first, *rest = 1, 2, 3


@dataclass(frozen=True)
class Cart:
    items: list[int] = field(default_factory=list)
    limit: int | None = None

    def total(self, /, *extra, rate=0.2, **options) -> float:
        if not self.items: return 0
        elif (size := len(self.items)) > 10 and rate is not None:
            self.items.sort(key=lambda each: -each, reverse=options["reverse"],)
        elif not(extra):
            raise ValueError("no extra") from None
        total = subtotal = sum(each * 2 for each in self.items if each not in extra)
        total -= 1; total **= 2; total //= 3
        self.cache[total] = [x if x >= 0 else -x for x in extra]
        del self.cache[0]
        return(total + subtotal) % 7, size


async def fetch(session, urls):
    global first
    async with session.open(timeout=urls.limit) as page, session.lock:
        await page.load()
    with (open("a") as one, open("b") as other):
        one.write(other.read())
    with (yield urls):
        pass
    for url in urls, None:
        while 0 < len(url) <= 3 or url.startswith("x"):
            try:
                continue
            except (KeyError, OSError):
                break
            finally:
                first = first + 1
    for url in *urls, None:
        assert url
    value = yield
    match url, value:
        case 1 | -2 | "three" | True:
            send(url,
                 retries=value)
        case {"key": [4, *_]} if value > 5:
            send(retries=value)
        case Cart(limit=1.5):
            send(*urls, retries=value  # Not too many.
                 , wait=url)
    return


def sign(x):
    if x:
        return-x
    if"a"in x:
        return"b"if x else[x]
    return x if(x)else-x
'''

JAVASCRIPT = """\
'use strict'
const { join } = require('path')
const RATES = { dé: 0.19, 'fr': 2e-1, us: .5, mask: 0xff, big: 10n, 3: `three ${join('a', "b")}` }
let count = 0, last

export default class Cart extends Base {
  static limit = 10
  #items = []
  constructor(items = [1]) {
    super(items)
    this.#items = items ?? []
  }
  get size() { return this.#items?.length ?? other ?? 0 }
  async *each({ deep = false, ...rest }) {
    outer: for (let i = 0; i < this.size; i++) {
      for await (const item of this.#items) {
        if (!item) continue outer
        else if (item.price >= 50 && !!rest) break
        else yield item
      }
      do count--; while (count > 0)
    }
  }
}

export function total(items, rate) {
  if (items.length === 0) throw new Error('empty')
  switch (typeof rate) {
    case 'string':
      rate = Number(rate)
      break
    case 'number': {
      const twice = (x) => x * 2, wrap = (x) => ({ x })
      return twice(wrap(rate).x) ** -rate
    }
    default:
      count += 1
  }
  try { save(html`<b>${rate}</b>`) } catch { last = /a+/.test(rate) ? 1 : -count } finally { close() }
  ;[count, last] = [last, count]
  ;(function () { count = 0 })()
  const view = <Price value={rate + 1} label="net" hidden>{count > 1 && 'many'}</Price>
  if (view) return(view)
  return-count
}
"""

TYPESCRIPT = """\
import type { Item } from './item'
export { other } from './other'

type Size = 'small' | 'large' | 3
interface Priced { price: number; 'unit-name'?: string; [key: string]: unknown }
enum Level { Low = 1, High = 'high' }
declare const VERSION: '1'
export const RATES: Record<string, number> = { de: 0.19, fr: 0.2 } as const

namespace Shop {
  export const limit = 50
  export function free(total: number): boolean { return total >= limit }
}

@Injectable({ scope: 'request' })
export abstract class Cart<T extends Priced = Priced> {
  private readonly items: T[] = []
  constructor(private rate: number = 0.2) {}
  abstract name(): string
  add(item: T): void
  add(item: T, times = 1): void {
    type Local = T | null
    if (item.price! < 0 || times > 9) throw new RangeError('bad')
    for (const each of [item] satisfies T[]) this.items.push(each)
    const sum = <number>this.items.reduce<number>((all, each): number => all + each.price, 0)
    this.rate = sum > 100 ? this.rate / 2 : (this.rate as number)
  }
}

export const isItem = (value: unknown): value is Item => typeof value === 'object' && value !== null
"""

GO = """\
// Package shop has prices.
package shop

import (
	"errors"
	"fmt"
	"strings"
)

const (
	Small = iota + 1
	Mask  = 1<<8 - 1
)

var rates = map[string]float64{"dé": 0.19, `fr`: 2e-1}
var widths = [3]byte{0xFF, 'a', 017}

type Cart struct {
	Items []int `json:"items"`
	Name  string
}

func (c *Cart) Total(rate float64, done chan bool) (total int, err error) {
	defer close(done)
	go func() { done <- true }()
	if n := len(c.Items); n == 0 || rate < 0 {
		return 0, errors.New("empty")
	} else if !strings.HasPrefix(c.Name, "x") {
		c.Name = c.Name + "x"
	}
outer:
	for i := 0; i < len(c.Items); i++ {
		switch item := c.Items[i]; item {
		case 1, 2:
			continue outer
		case 3:
			total += item * Small
			fallthrough
		default:
			total--
		}
		if total >= Mask {
			break
		}
	}
	select {
	case <-done:
		total = -total
	default:
	}
	return total % 7, fmt.Errorf("total %d", total)
}

func label(value interface{}) string {
	switch kind := value.(type) {
	case string:
		return kind
	}
	return fmt.Sprint(rates["fr"], widths[0])
}
"""

JAVA = '''\
package shop;

import java.util.*;

@SuppressWarnings("unchecked")
public class Cart extends ArrayList<Integer> {
    private static final long serialVersionUID = 1L;
    static final double[] RATES = {0.19, 2e-1, 1f, 0x7F, 1_000L, 'é'};
    static final String TEXT = """
        long
        """;
    static int made;
    static { made = 1; }
    private final int limit;

    enum Size { SMALL(1), LARGE(2); Size(int n) {} }

    Cart() { this(50); }

    Cart(int limit) {
        super(limit + 1);
        this.limit = limit;
        made++;
    }

    int total(Object rate) throws Exception {
        int total = 0;
        if (isEmpty()) throw new Exception("empty");
        else if (rate instanceof Integer whole && whole > 0) total += whole;
        else clear();
        outer:
        for (int i = 0; i < size(); i++) {
            switch (get(i)) {
                case 1:
                    continue outer;
                case 2:
                    total -= 2;
                    break;
                default:
                    total = total * 2;
            }
            if (total >= limit || !contains(i)) break;
        }
        switch (total) {
            case 3 -> clear();
            default -> { add(total); }
        }
        forEach(each -> { remove(each); });
        try (Scanner in = new Scanner("1")) { total += in.nextInt(); } finally { made--; }
        return total > 9 ? Math.min(total, limit) : -total;
    }

    String name() { return "cart " + size(); }

    boolean isFull() { return size() == limit; }
}
'''

RUST = """\
use std::collections::HashMap;

const LIMIT: u32 = 5 * 10;
static RATES: [(&str, f64); 2] = [("dé", 0.19), (r#"fr"#, 2e-1)];

#[derive(Debug, Default)]
pub struct Cart {
    items: Vec<u32>,
    seen: HashMap<u8, bool>,
}

const fn twice(n: u32) -> u32 {
    n * 2
}

impl Cart {
    pub fn total(&mut self, rate: Option<u32>) -> Result<u32, String> {
        let mut total = 0_u32;
        let Some(rate) = rate else { return Err("no rate".into()) };
        if self.items.is_empty() || rate > 0xFF {
            return Ok(0);
        } else if let Some(first) = self.items.first() {
            total += *first;
        }
        'outer: for i in 0..self.items.len() {
            match self.items[i] {
                1 | 2..=4 => continue 'outer,
                n if n >= LIMIT => break,
                n => {
                    total = total + twice(n);
                }
            }
        }
        #[allow(unused)]
        let pair = (b'a', vec![1.0, 2.], [0u8; 4]);
        self.seen.insert(pair.0, !self.items.iter().any(|each| *each == rate));
        self.check()?;
        Ok(if total < 9 { total } else { total.min(LIMIT) })
    }

    fn check(&self) -> Result<(), String> {
        println!("{} {:?}", self.is_full(), RATES);
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.items.len() as u32 >= LIMIT
    }
}
"""

SAMPLES = {
    "cart.py": PYTHON,
    "cart.js": JAVASCRIPT,
    "cart.ts": TYPESCRIPT,
    "cart.go": GO,
    "Cart.java": JAVA,
    "cart.rs": RUST,
}
