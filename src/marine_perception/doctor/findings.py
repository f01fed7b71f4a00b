"""What a check says."""

from dataclasses import dataclass

FINE, WARNING, FAULT = "ok", "warning", "FAULT"


@dataclass(frozen=True)
class Finding:
    level: str
    """A fault makes results wrong or absent. With a warning they are right, but less good than they could be."""
    subject: str
    text: str
    mend: str = ""


def fine(subject: str, text: str) -> Finding:
    return Finding(FINE, subject, text)


def warning(subject: str, text: str, mend: str) -> Finding:
    return Finding(WARNING, subject, text, mend)


def fault(subject: str, text: str, mend: str) -> Finding:
    return Finding(FAULT, subject, text, mend)
