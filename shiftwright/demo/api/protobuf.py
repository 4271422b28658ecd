"""Just enough of Kubernetes' protobuf for `kubectl certificate`, `auth`, `create namespace` and `create sa`.

Those commands send nothing else. The field numbers are from the generated.proto files of k8s.io/api.
"""

from collections.abc import Iterator
from typing import Any

from shiftwright.demo.objects import Object
from shiftwright.demo.refusal import Refusal, not_played

# From field number to name, or to name and layout for a message. A layout in a list repeats.
Layout = dict[int, Any]
METADATA: Layout = {1: ("metadata", {1: "name", 2: "generateName", 3: "namespace", 5: "uid", 6: "resourceVersion"})}
CONDITION: Layout = {1: "type", 2: "reason", 3: "message", 6: "status"}
LAYOUTS: dict[str, Layout] = {
    "CertificateSigningRequest": METADATA | {3: ("status", {1: ("conditions", [CONDITION])})},
    "Namespace": METADATA,
    "ServiceAccount": METADATA,
    "SelfSubjectAccessReview": {},
    "SelfSubjectReview": {},
}
MAGIC = b"k8s\0"


def decode(data: bytes) -> Object:
    try:
        envelope = dict(_fields(data.removeprefix(MAGIC)))
        identity = _message(envelope[1], {1: "apiVersion", 2: "kind"})
        if identity["kind"] not in LAYOUTS:
            raise not_played(f"a {identity['kind']} sent as protobuf; use `create -f FILE`")
        return identity | _message(envelope[2], LAYOUTS[identity["kind"]])
    except (LookupError, ValueError):
        raise Refusal("BadRequest", "the body is not a protobuf object") from None


def _message(data: bytes, layout: Layout) -> Object:
    message: Object = {}
    for number, value in _fields(data):
        match layout.get(number):
            case str(name) if value:
                message[name] = value.decode()
            case (name, [inner]):
                message.setdefault(name, []).append(_message(value, inner))
            case (name, inner):
                message[name] = _message(value, inner)
    return message


def _fields(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The strings and messages. The only other wire type that Kubernetes uses is the varint, which is skipped."""
    while data:
        key, data = _varint(data)
        size, data = _varint(data)
        if key & 7 == 2:
            yield key >> 3, data[:size]
            data = data[size:]


def _varint(data: bytes) -> tuple[int, bytes]:
    length = [byte < 0x80 for byte in data[:10]].index(True) + 1
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(data[:length])), data[length:]
