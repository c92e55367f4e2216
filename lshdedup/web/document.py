"""The one HTML page, with its styles, scripts and data inline, and the policy that lets nothing else run."""

import base64
import hashlib
from importlib.resources import files

import orjson
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from lshdedup.matching.verdict.names import EXPLANATIONS
from lshdedup.settings import LOWEST_THRESHOLD, REGIONS

GENERATOR = b'<meta name="generator" content="lshdedup">'  # by which an earlier report is known
STYLES = ("base", "views")
BASE_SCRIPTS = ("elements", "address", "names")
VIEW_SCRIPTS = ("pair", "lists", "overview", "thresholds", "clusters", "apart", "changes")
REPORT_SCRIPTS = (*BASE_SCRIPTS, "embedded", *VIEW_SCRIPTS, "routes")
LIVE_SCRIPTS = (*BASE_SCRIPTS, "live", *VIEW_SCRIPTS, "search", "page", "routes")
TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)


def embedded_json(value: object) -> bytes:
    """JSON that cannot end the script element that holds it."""
    return orjson.dumps(value, option=orjson.OPT_UTC_Z).replace(b"<", b"\\u003c")


def content_policy(live: bool) -> str:
    """Only our own style and script apply, the script cannot parse markup, and a report can load nothing at all."""
    style, script = (base64.b64encode(hashlib.sha256(code.encode()).digest()).decode() for code in _code(live))
    rules = [
        "default-src 'none'",
        f"style-src 'sha256-{style}'",
        f"script-src 'sha256-{script}'",
        "img-src data:",
        "base-uri 'none'",
        "form-action 'none'",
        "require-trusted-types-for 'script'",
    ]
    return "; ".join([*rules, "connect-src 'self'"] if live else rules)


def render(subject: str, data: object, *, live: bool, **context: object) -> bytes:
    """The page about `subject`. Its script reads `data`, and its templates read `context`."""
    style, script = _code(live)
    page = TEMPLATES.get_template("page.html").render(
        context,
        subject=subject,
        live=live,
        regions=REGIONS,
        rules=EXPLANATIONS,
        lowest=LOWEST_THRESHOLD,
        policy=content_policy(live),
        style=Markup(style),
        script=Markup(script),
        data=Markup(embedded_json(data).decode()),
    )
    return page.encode("utf-8", "replace")


def render_refusal(status: int, detail: str) -> str:
    return TEMPLATES.get_template("refusal.html").render(status=status, detail=detail, style=Markup(_code(True)[0]))


def _code(live: bool) -> tuple[str, str]:
    package = files(__package__)
    scripts = LIVE_SCRIPTS if live else REPORT_SCRIPTS
    return (
        "\n".join((package / "styles" / f"{name}.css").read_text("utf-8") for name in STYLES),
        "\n".join((package / "scripts" / f"{name}.js").read_text("utf-8") for name in scripts),
    )
