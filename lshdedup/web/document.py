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


def render(template: str, *, live: bool, data: object = None, **context: object) -> bytes:
    """A page whose script reads `data`, and whose templates read `context`."""
    style, script = _code(live)
    context |= {"style": Markup(style), "script": Markup(script), "data": Markup(embedded_json(data).decode())}
    context |= {"regions": REGIONS, "rules": EXPLANATIONS, "lowest": LOWEST_THRESHOLD, "policy": content_policy(live)}
    return TEMPLATES.get_template(template).render(context, live=live).encode("utf-8", "replace")


def _code(live: bool) -> tuple[str, str]:
    def joined(path: str, names: tuple[str, ...]) -> str:
        return "\n".join((files(__package__) / path.format(name)).read_text("utf-8") for name in names)

    return joined("styles/{}.css", STYLES), joined("scripts/{}.js", LIVE_SCRIPTS if live else REPORT_SCRIPTS)
