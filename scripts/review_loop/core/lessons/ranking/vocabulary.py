"""What any programmer knows about words: which ones say nothing, and what people call the things that code does."""

from typing import NamedTuple

_ENGLISH_GRAMMAR = """
a about above after again all also always am an and another any anything are aren as at be because been before being
below between both but by can cannot could did didn do does doesn doing don done down each either else even ever every
few for from further get go goes got had has have having he her here him his how however i if in instead into is isn it
its itself just let like ll make makes many may maybe me might more most much must my need needs never no nor not now of
off on once one only or other others our out over own per please probably rather re really same see seems she should
shouldn since so some something still such sure than that the their them then there these they thing things think this
those though through to too under until up us use used uses using ve very via want was wasn way we well were what when
where whether which while who whom whose why will with within without won would yes yet you your
"""
# Without accents. The rest of a language's grammar is found out by how many lessons have it.
_OTHER_GRAMMAR = """
aber auch auf das dass dem den der des ein eine einen fur hier ist mit nicht oder sind und von
warum weil wie wieso wir zu
ainsi au avec ce cette comme dans de du en est et la le les ne nous pas pour pourquoi que qui sur un une
asi assim com como con el em las los nao nos os para por porque se uma una
perche che cosi di il non waarom het een niet van wij
в для и как мы на не почему так что это зачем
"""
_KEYWORDS = """
args bool boolean class const def elif end export false fn func function github http https impl int mut new pub
public private return self static str string struct suggestion true val var void www
"""
EMPTY_WORDS = frozenset(f"{_ENGLISH_GRAMMAR}{_OTHER_GRAMMAR}{_KEYWORDS}".split())
# Names that come with a language. In a small repository they are rare, and still say nothing.
_STANDARD_NAMES = """
API CSV DEBUG DELETE GET HTML HTTP ID JSON NULL OK PATCH PDF POST PUT SQL URL UTC UTF_8 UUID XML
Array ArrayList BigDecimal DateTime HashMap HashSet HttpResponse JsonResponse Object StringBuilder TimeSpan
as_ref as_str find_by forEach getLogger indexOf into_iter is_empty is_none is_some isArray isEmpty
IsNullOrEmpty parseFloat parseInt setTimeout startsWith endsWith to_owned to_string ToArray ToList toLowerCase
toString ToString toUpperCase unwrap_or useEffect useState valueOf WriteLine
"""
STANDARD_NAMES = frozenset(_STANDARD_NAMES.split())
DEFINING_WORDS = "def|class|func|function|fn|interface|struct|enum|export const"
ASKING_WORDS = """
actually allowed anybody anyone anywhere ask code codebase come decide decided done everywhere exactly explain find
happen happened hello hey hi idea know known lesson mean ok okay odd point policy project purpose question reason remind
repo rule said say somebody someone somewhere story strange supposed team tell thanks understand weird wonder wrong
behind bother choose chose curious deal history owner owns prefer rationale reasoning remember stuff work
"""
CHINESE_GRAMMAR = "为什么 為什麼 什么 怎么 我们 我們 这样 這樣 这里 因为 的 了 吗 呢 是 要"


class Topic(NamedTuple):
    """Something that code does without saying so. `words` are what people call it, and `signs` what code has."""

    name: str  # It completes "is about ..." and, if it can be declared, "adds ...".
    words: str
    signs: str  # Words, or dotted names. A file's path counts as code.
    declaration: str = ""  # A regular expression for a line that surely adds one.
    is_narrow: bool = False  # Little code has its signs, so any that does is about it.


_METHOD = "(?i:get|post|put|patch|delete)"
_NEW_ENDPOINT = "|".join((
    rf"^\s*(?:@|#\[)(?:\w+\.)?(?:{_METHOD}(?:Mapping)?|route|api_view|require_POST)(?:\(|$)",
    rf"^\s*\[Http{_METHOD}|\.Map{_METHOD}\(|\.HandleFunc\(|\bfunction (?:GET|POST|PUT|PATCH|DELETE)\b",
    rf"""^\s*(?:(?!\w*(?i:client|axios|http|requests|session))\w*(?:\.|::))?(?:{_METHOD}|route)[( ]["'`]/""",
    r"\bdef [a-z]\w*\(request\b|\w http\.ResponseWriter, ",
    rf"\bRoute::{_METHOD}\(|\.mutation\(async\b|^class \S+Controller < ",
))  # fmt: skip
_NEW_JOB = (
    r"^\s*@(?:\w+\.)?(?:shared_task|task|actor|Scheduled|Cron|Processor)\b|\bdef perform\b|\bnew CronJob\("
    r"|: BackgroundService\b|\bimplements ShouldQueue\b"
)
_NEW_MIGRATION = r"^(?:\w+ ){0,3}class .*[ .:(]Migration\b(?![.(])|^def upgrade\(|^\s*(?:ALTER|CREATE|DROP) TABLE\b"

TOPICS = (
    Topic("an endpoint", "endpoint route", "", _NEW_ENDPOINT),
    Topic("a background job", "background job task worker cron", "", _NEW_JOB),
    Topic("a migration", "migration", "", _NEW_MIGRATION),
    Topic(
        "queues",
        "background job worker queue consumer",
        "celery sidekiq bullmq hangfire enqueue worker consumer cron apply_async perform_later perform_async",
        is_narrow=True,
    ),
    Topic("retries", "retry backoff", "retry attempt backoff tenacity", is_narrow=True),
    Topic(
        "calls to other services",
        "outbound outgoing timeout",
        "fetch axios requests.get requests.post http.get http.post httpx urlopen http_client rest_template faraday",
        is_narrow=True,
    ),
    Topic("uploads", "upload attachment", "upload multipart multer request.files req.files req.file", is_narrow=True),
    Topic(
        "other programs", "shell subprocess", "subprocess popen os.system child_process exec.command", is_narrow=True
    ),
    Topic("email", "email mail", "smtp mailer send_mail send_email deliver_later deliver_now", is_narrow=True),
    Topic("log lines", "log logging", "logger logging console.log log.info log.printf slog", is_narrow=True),
    Topic("the clock", "timezone utc clock", "datetime.now utcnow date.now time.now date.today", is_narrow=True),
    Topic(
        "requests",
        "endpoint route api handler controller view",
        "endpoint route router controller views urlpatterns blueprint httpresponse jsonresponse nextresponse jsonify "
        "apiview viewset procedure req.body req.params res.json res.status",
    ),
    Topic(
        "errors",
        "error exception failure panic throw catch",
        "try catch except rescue raise throw throws panic unwrap err error exception finally bail",
    ),
    Topic(
        "missing values",
        "null nil none undefined nullable optional",
        "null nil none undefined nullptr nullable optional option unwrap",
    ),
    Topic(
        "concurrency",
        "concurrency concurrent race thread lock deadlock async asynchronous synchronization atomic parallel",
        "mutex rwlock lock atomic thread spawn semaphore synchronized volatile chan waitgroup async await promise",
    ),
    Topic(
        "logging",
        "log logging logger tracing",
        "log logger logging console.log console.error console.warn warn debug tracing println printf print",
    ),
    Topic(
        "metrics", "metric observability telemetry monitoring", "metric counter gauge histogram prometheus statsd span"
    ),
    Topic(
        "tests",
        "test testing assertion coverage mock",
        "test spec assert expect describe mock fixture stub",
    ),
    Topic(
        "the database",
        "database db query sql orm transaction",
        "sql select where join insert objects queryset cursor prisma transaction findmany findfirst db",
    ),
    Topic("the schema", "migration schema column", "migration migrate alter add_column addfield create_table"),
    Topic(
        "settings",
        "configuration config configurable setting environment flag",
        "config configuration settings env environ getenv cfg yml yaml toml ini",
    ),
    Topic(
        "dependencies",
        "dependency version pin package upgrade",
        "dependencies version requirements package.json cargo.toml go.mod gemfile install",
    ),
    Topic("the build", "ci cd pipeline workflow build", "workflows jobs steps dockerfile makefile"),
    Topic("documentation", "documentation document docs comment docstring readme", "md mdx rst docs readme param"),
    Topic(
        "access",
        "security secure authorization authentication permission credential secret",
        "auth authorize authenticate permission role password secret token credential csrf",
    ),
    Topic(
        "the network",
        "network timeout retry connection",
        "socket tcp udp fetch axios requests.get requests.post httpx urlopen httpclient connect timeout retry",
    ),
    Topic(
        "loops",
        "performance optimize efficient algorithm complexity iteration loop",
        "foreach iter loop sort sorted filter reduce collect range",
    ),
    Topic("memory", "memory allocation allocate buffer", "alloc malloc clone vec buffer buf capacity memcpy"),
    Topic("caching", "cache caching memoize", "cache memo memoize redis ttl lru", is_narrow=True),
    Topic("types", "type typing generic cast", "interface extends typeof keyof cast typing typevar"),
    Topic(
        "dates and times",
        "date time timezone utc clock",
        "datetime timedelta utcnow timezone tz date.now time.now strftime localdate timestamp",
    ),
    Topic("money", "money currency cent rounding", "price amount fee cents decimal currency quantize invoice refund"),
    Topic(
        "translation",
        "translation translate translatable i18n localization locale",
        "i18n intl gettext trans locale formattedmessage",
    ),
    Topic("accessibility", "accessibility accessible a11y", "aria tabindex alt"),
    Topic("styles", "css styling stylesheet", "css scss classname px rem"),
)
