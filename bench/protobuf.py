"""Just enough of protobuf to cut a list from the API server into the values that it keeps in etcd."""

_MAGIC = b"k8s\0"


def stored_items(listed, api_version, kind):
    (items,) = (content for number, content in _fields(memoryview(listed)[len(_MAGIC) :]) if number == 2)
    envelope = _MAGIC + _field(1, _field(1, api_version.encode()) + _field(2, kind.encode()))
    return [envelope + _field(2, item) for number, item in _fields(items) if number == 2]


def _fields(message):
    """Of a message whose fields all have a length."""
    at = 0
    while at < len(message):
        number, length, shift = message[at] >> 3, 0, 0
        while True:
            at += 1
            length, shift = length | (message[at] & 127) << shift, shift + 7
            if message[at] < 128:
                break
        yield number, message[at + 1 : (at := at + 1 + length)]


def _field(number, content):
    head, length = bytearray([number << 3 | 2]), len(content)
    while length > 127:
        head.append(length & 127 | 128)
        length >>= 7
    return bytes([*head, length]) + content
