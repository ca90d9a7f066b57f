"""Stored results of an earlier format, in today's shape. No stored number or verdict is changed."""

from typing import Any

from reportgen.contracts.catalogue import catalogue


def migrated(stored: Any) -> Any:
    """Anything but results of an earlier format comes back as it is, for the validator to judge."""
    if not isinstance(stored, dict) or stored.get("format") != 1:
        return stored
    try:
        return _from_format_1(stored)
    except (KeyError, TypeError, AttributeError) as fault:
        raise ValueError(f"these are not whole results of format 1 ({fault})") from None


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 left the advice to page one, and the rules' descriptions to the appendix."""
    arm, control = stored["overall"]["supported_arm"], stored["arms"][0]["label"]
    verdict, least = stored["verdict"], stored["study"]["worthwhile_gain"] or 0
    if (
        verdict["code"] == "gain"
        and verdict["upper"] >= least
        and not stored["rules"][verdict["rule"]]["single_arm"]
    ):
        advice = {"code": "rule"}
    elif arm is None:
        advice = {"code": "none"}
    elif arm != control and stored["study"]["rules"]["max_share"] < 1:
        advice = {"code": "any-share", "arm": arm}
    else:
        advice = {"code": "arm", "arm": arm}
    rules = {
        name: rule
        | {"description": catalogue()[name].description, "kind": "linear" if rule["equations"] else "kernel"}
        for name, rule in stored["rules"].items()
    }
    return stored | {"format": 2, "migrated_from": 1, "advice": advice, "rules": rules}
