"""What a text that gives no objects is instead, and what to do about it. No line is quoted, as it could be a secret."""

import re

SAVE_AGAIN = "Save it again with: oc get KIND -o yaml > FILE"
COPY_AGAIN = "Copy or download it again."

# The first that matches is told.
_MISTAKES = (
    (r"\A\s*\Z", "It is empty or holds only prompts, as after a command that failed.", SAVE_AGAIN),
    (r"\A\s*<(?i:!doctype|html|\?xml)", "It is a web page, such as a login form.", "Log in, and download it again."),
    (r"\A\{\\rtf", "It is rich text.", "Save it as plain text."),
    (
        r"\A(?s:.{0,999}?)[\x01-\x08]",
        "It is not text, but may be part of a split archive.",
        "Name the whole archive.",
    ),
    (r"\x00", "It is UTF-16 that is cut short, or joined with text in another encoding.", SAVE_AGAIN),
    (
        r'^(?:Error from server|error: |Unable to connect to the |The connection to the )|"status": ?"Failure"',
        "Line {line} is an error from oc or the API server, so objects may be missing.",
        "Put that error right, or leave out the kind that it names, and save again with: oc get KIND -o yaml > FILE",
    ),
    (r"^(?:NAME(?:SPACE)?|LAST SEEN)\s+[A-Z]", "Line {line} begins a table.", SAVE_AGAIN),
    (r"^Name:  ", "Line {line} begins the output of oc describe.", SAVE_AGAIN),
    (
        r"\A(?=(?s:.*?)^\{\r?$)(?=(?s:.*?)^apiVersion:)",
        "JSON and YAML are joined in it.",
        "Put each in a file of its own, and name their folder.",
    ),
    (
        r"""^(?![\s#\[\]"']|-\s|---|\.\.\.|[{}](?!\w)|[\w./-]+:\s).+\n""",
        "Line {line} is not part of an object.",
        "Remove each such line, or save it again with: oc get KIND -o yaml > FILE",
    ),
    (
        r"\A(?!\s*[{\[])(?s:.*?)(?:^ *[\t\xa0]|:\xa0)",
        "It has tabs or no-break spaces where YAML needs plain spaces.",
        SAVE_AGAIN,
    ),
)


def mistake_in(text: str) -> tuple[str, str] | None:
    """The cause and the next step."""
    for pattern, cause, fix in _MISTAKES:
        if found := re.search(pattern, text, re.MULTILINE):
            return cause.format(line=text.count("\n", 0, found.start()) + 1), fix
    return None
