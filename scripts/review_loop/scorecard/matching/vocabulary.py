"""The words that the matcher knows. Commas separate the entries, and any inflection of an entry matches."""

STOP_WORDS = """
a an the and or but nor if so as at by for from in into of on onto to with within via per up out off over about than
then that this these those there here it its is are was were be been being am do does did done has have had having can
could may might must shall should will would i we you they he she our your their them me my us which who whom whose what
when where while why how whether because since also just very too such both either each any some other another e g eg ie
etc s t not no ca wo cannot now still even yet please however therefore thus
der die das den dem ein eine und ist wird nicht hier el la los las de del en un una que es se le les des du est et il
"""

# Words that turn up in comments on any subject, and so weigh little.
WEAK = """
actual add after all allow already always appear apply avoid bad become before behavior behaviour block break bug call
case cause change check class code condition consider contain correct could create current data define different
directly due during ensure error exist expect fail failure field file find first fix function get give go handle
implement implementation include incorrect instead intend introduce issue keep lack lead leave like likely line logic
look make mean method miss need never new object occur one only operation original parameter pass perform possible
possibly potential potentially prevent problem process proper properly provide raise rather reference require result
return risk run runtime same see seem set specific take thing try unexpected update use used using value variable way
without work wrong
"""

# Each line is one thing under several names.
SYNONYMS = """
delete, remove, destroy, erase, purge, wipe
raise, throw, thrown, crash, panic, blow up, exception
missing, absent, lack, omit, forget, forgot, without
wrong, incorrect, invalid, erroneous, mistaken
last, final
item, element, entry
argument, parameter, param, arg
function, method, func
list, array
dictionary, dict, hashmap
database, db, sql
configuration, config, setting
compute, calculate, calculation, computation
compare, comparison
save, store, persist
fetch, retrieve, load
skip, ignore, discard
modify, mutate, mutation, modification, mutable
cache, uncached, memoize
validate, validation, verify, verification, unvalidated
initialize, initialise, init, initialization, uninitialized
money, amount, price
loop, iterate, iteration
directory, folder, dir
message, msg
start, begin
large, big, huge
handle, unhandled, uncaught, catch, caught
zero, 0
divide, division
write, written, wrote
send, sent
"""

# Kinds of fault. Two texts that name the same kind are closer, in whatever words.
FAULTS = {
    "null": "null, nil, none, undefined, npe, nullable, dereference, attribute error, no method error, nonetype",
    "key": "key error, cache miss, missing key, key is missing, not cached, uncached, unknown key, no such element,"
    " not in the cache, not in the dict, not in the map",
    "bounds": "off by one, out of bounds, out of range, index error, fencepost, one short, one too many, one too few,"
    " one past, boundary, last item, last element, final element, final item, inclusive, exclusive",
    "zero": "division by zero, divide by zero, zero division, divide by",
    "empty": "empty, blank",
    "overflow": "overflow, underflow, wrap around, wraparound",
    "rounding": "rounding, precision, float, decimal, truncate",
    "race": "race, racy, concurrent, concurrency, atomic, thread safe, thread safety, two threads, lost update,"
    " toctou, mutex, lock, unsynchronized, synchronization, simultaneous",
    "deadlock": "deadlock, livelock",
    "await": "await, unawaited, fire and forget, promise, coroutine, async, asynchronous",
    "leak": "leak, close, unclosed, dispose, never released, not released, never freed, not freed, cleanup, clean up",
    "endless": "infinite, forever, endless, indefinite, unbounded, no limit, unlimited, never ends, never terminates,"
    " hang, recursion, without limit, without bound",
    "timeout": "timeout, time out, deadline",
    "injection": "injection, inject, sqli, parameterised, parameterized, unsanitized, sanitize, sanitise, unescaped,"
    " escape, xss, cross site scripting, prepared statement",
    "traversal": "traversal, zip slip",
    "forgery": "csrf, ssrf, forgery, clickjacking, open redirect",
    "access": "authorization, authorisation, authorize, unauthorized, permission, access control, ownership,"
    " privilege, idor, any user, anyone, authentication, unauthenticated, auth",
    "secret": "secret, credential, api key, plain text, plaintext, sensitive data, pii",
    "fixed": "hardcoded, hard coded, magic number, named constant",
    "crypto": "md5, sha1, weak hash, predictable, insecure random, unsalted, unencrypted, cryptographic",
    "timing": "timing attack, constant time",
    "swallowed": "swallow, silent, bare except, suppress, empty catch",
    "slow": "slow, performance, inefficient, quadratic, expensive, n 1, prefetch, query per, separate query, eager"
    " load",
    "stale": "stale, invalidate, invalidation, outdated, out of date",
    "clock": "timezone, time zone, utc, local time, naive, dst, daylight",
    "shared": "mutable default, shared between, shared across, across calls, shared state, in place",
    "twice": "twice, double, duplicate, two times, redundant, idempotent, more than once",
    "inverted": "invert, inversion, backwards, reverse, opposite, flip, swap, wrong way, negate",
    "case": "case sensitive, case insensitive, case sensitivity, lowercase, uppercase, casing, downcase",
    "falsy": "falsy, falsey, truthy, truthiness",
    "type": "type error, type mismatch, wrong type, cast, coercion",
    "name": "name error, reference error, import error, not defined, not imported, missing import, does not exist,"
    " non existent, nonexistent",
    "syntax": "syntax, compile, compilation",
    "encoding": "encoding, unicode, utf, charset",
    "negative": "negative",
    "transaction": "transaction, rollback, roll back, orphan",
    "compatible": "breaking change, backward compatible, backward compatibility, incompatible, deprecated",
    "unused": "unused, dead code, unreachable, never used, never called, never read",
    "tests": "untested, no test, add test, add a test, unit test, test coverage, missing test, more tests, needs a"
    " test, not tested, needs tests, not covered",
    "docs": "docstring, documentation, undocumented, javadoc, jsdoc, readme, docs, doc comment",
    "hints": "type hint, type annotation",
    "naming": "rename, naming, typo, misspelled, spelling, clearer name, better name, descriptive name, misleading"
    " name",
    "style": "formatting, indentation, whitespace, readability, too long, refactor, lint",
}

# The kinds that are about keeping code in order, and not about what it does.
MAINTENANCE_KINDS = frozenset({"unused", "tests", "docs", "hints", "naming", "style"})
