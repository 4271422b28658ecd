"""Creating, patching and deleting API objects."""

import json
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from shiftwright.cluster.failures import Conflict, NotFound
from shiftwright.diagnosis.address import Access, Address, Obj
from shiftwright.diagnosis.finding import Finding, Severity
from shiftwright.diagnosis.objects import controller_of, dig, is_deleting, name_of
from shiftwright.diagnosis.ownership import owner_of
from shiftwright.diagnosis.redaction import hides, redact
from shiftwright.diagnosis.snapshot import Missing, Snapshot
from shiftwright.engine.change import Acting, Change, Drifted, Preview
from shiftwright.engine.diffs import as_yaml, data_diff
from shiftwright.engine.merge import (
    is_exactly,
    merged,
    reverse,
    shows,
    touched,
    with_string_data_encoded,
    without_empty_maps,
)
from shiftwright.engine.value import At, Json

_CONFLICT_RETRIES = 8
_TO_BE_MADE = ""  # in a plan, the UID of what an earlier step creates
_HOLDS_DATA = {"namespaces": "everything in it", "persistentvolumeclaims": "the data in its volume"}


def oc(verb: str, address: Address, *arguments: str) -> str:
    """The `oc` command for an address, quoted for a shell."""
    words = ["oc", verb, address.resource, *([address.name] if address.name else [])]
    return shlex.join([*words, *(["-n", address.namespace] if address.namespace else []), *arguments])


class Create(Change):
    """Its state is None, or the UID of the object of that name and whether it is as wanted."""

    create: At
    manifest: Obj

    @property
    def subject(self) -> str:
        return str(self.create)

    def read(self, cluster: Snapshot) -> Json:
        if (obj := cluster.get(self.create)) is None:
            return None
        stored = with_string_data_encoded(self.manifest) if self.create.resource == "secrets" else self.manifest
        wanted = {key: value for key, value in stored.items() if key != "apiVersion"}
        return {"uid": obj["metadata"].get("uid"), "as_wanted": shows([obj], [wanted]) and not is_deleting(obj)}

    def is_in_place(self, now: Json) -> bool:
        return bool(now and now["as_wanted"])

    def took_effect(self, before: Json, now: Json) -> bool:
        # Admission may have rewritten any part of it.
        return now is not None

    def preview(self, before: Json) -> Preview:
        shown = redact(self.manifest)
        command = f"oc create -f - <<'END OF MANIFEST'\n{as_yaml(shown)}END OF MANIFEST"
        return Preview(command=command, diff=data_diff(self.subject, None, shown), object=shown, undo="possible")

    async def apply(self, run: Acting, before: Json) -> None:
        await run.session.kube.create(self.create, self.manifest)

    def inverse(self, before: Json, after: Json, cluster: Snapshot) -> Sequence[Change]:
        return [Delete(delete=self.create, uid=after["uid"])]

    def conceals(self, text: str) -> bool:
        return hides(self.manifest, text)

    def needs(self) -> Iterator[Access]:
        yield Access("create", self.create.collection)

    def checks(self, before: Json, cluster: Snapshot) -> Iterator[Finding]:
        if before is not None:
            summary = f"{self.subject} exists already, and is not what would be created"
            fix = f"Look at it: {oc('get', self.create, '-o', 'yaml')}"
            yield Finding("name-taken", Severity.ERROR, self.subject, summary, fix=fix)

    def simulate(self, cluster: Snapshot) -> Snapshot:
        return cluster.assuming(self.create, self.manifest)


class Patch(Change):
    """A JSON merge patch: null removes a key, and a list is replaced whole. Its state is the fields that it names."""

    patch: At
    merge: Obj

    @property
    def subject(self) -> str:
        return str(self.patch)

    @property
    def _fields(self) -> Obj:
        return with_string_data_encoded(self.merge) if self.patch.resource == "secrets" else self.merge

    def read(self, cluster: Snapshot) -> Json:
        return touched(cluster.one(self.patch), self._fields)

    def is_in_place(self, now: Json) -> bool:
        return is_exactly(now, self._fields)

    def took_effect(self, before: Json, now: Json) -> bool:
        return self.drifted(before, now) and shows(now, self._fields)

    def drifted(self, planned: Json, now: Json) -> bool:
        return bool(without_empty_maps(planned) != without_empty_maps(now))

    def preview(self, before: Json) -> Preview:
        old, new, sent = (
            redact(part, is_secret=self.patch.resource == "secrets")
            for part in (before, merged(before, self._fields), self.merge)
        )
        command = oc("patch", self.patch, "--type=merge", "-p", json.dumps(sent, separators=(",", ":")))
        diff = data_diff(self.subject, without_empty_maps(old), without_empty_maps(new))
        return Preview(command=command, diff=diff, undo="possible")

    async def apply(self, run: Acting, before: Json) -> None:
        # Any status update changes the resourceVersion, so a conflict only means: compare the fields again.
        for retries_left in reversed(range(_CONFLICT_RETRIES)):
            if not (found := await run.session.kube.read(self.patch)):
                raise Missing(self.patch)
            if self.drifted(before, touched(found[0], self._fields)):
                raise Drifted(self.subject)
            metadata = self.merge.get("metadata", {}) | {"resourceVersion": found[0]["metadata"]["resourceVersion"]}
            try:
                await run.session.kube.patch(self.patch, self._fields | {"metadata": metadata})
                return
            except Conflict:
                if not retries_left:
                    raise

    def inverse(self, before: Json, after: Json, cluster: Snapshot) -> Sequence[Change]:
        back = reverse(self._fields, before, cluster.one(self.patch))
        return [Patch(patch=self.patch, merge=back)] if back else []

    def conceals(self, text: str) -> bool:
        return hides(self.merge, text, is_secret=self.patch.resource == "secrets")

    def needs(self) -> Iterator[Access]:
        yield Access("patch", self.patch)

    def checks(self, before: Json, cluster: Snapshot) -> Iterator[Finding]:
        if owner := owner_of(cluster.one(self.patch)):
            summary = f"{self.subject} belongs to {owner.name}, which may put this change back"
            fix = f"For a lasting fix, make the same change in {owner.lasting_fix}."
            yield Finding("managed-elsewhere", Severity.WARNING, self.subject, summary, fix=fix)

    def simulate(self, cluster: Snapshot) -> Snapshot:
        return cluster.assuming(self.patch, merged(cluster.one(self.patch), self._fields))


class Delete(Change):
    """One object, or those that a filtered list holds when the step is reached. Its state is their names by UID."""

    delete: At
    uid: str | None = None  # only the object with this UID, not a later one of the same name
    owned_by: str | None = None  # only objects whose controller has this UID

    @property
    def subject(self) -> str:
        return str(self.delete)

    def read(self, cluster: Snapshot) -> Json:
        return {
            obj["metadata"].get("uid", _TO_BE_MADE): str(Address.of(self.delete.resource, obj))
            for obj in cluster.all(self.delete)
            if not is_deleting(obj)
            and self.uid in (None, obj["metadata"].get("uid"))
            and self.owned_by in (None, dig(controller_of(obj), "uid"))
        }

    def is_in_place(self, now: Json) -> bool:
        return not now

    def drifted(self, planned: Json, now: Json) -> bool:
        return self.delete.name is not None and planned != now and _TO_BE_MADE not in planned

    def took_effect(self, before: Json, now: Json) -> bool:
        return not before.keys() & now.keys()

    def preview(self, before: Json) -> Preview:
        addresses = [Address.parse(text) for text in sorted(before.values())]
        command = "\n".join(oc("delete", address, "--wait=false") for address in addresses)
        return Preview(command=command, diff="\n".join(f"-{address}" for address in addresses), undo="impossible")

    async def apply(self, run: Acting, before: Json) -> None:
        for uid, address in before.items():
            # Either answer means that the object with this UID is gone.
            with suppress(NotFound, Conflict):
                await run.session.kube.delete(Address.parse(address), uid=uid)

    def needs(self) -> Iterator[Access]:
        yield Access("delete", replace(self.delete, labels=None, fields=None))

    def checks(self, before: Json, cluster: Snapshot) -> Iterator[Finding]:
        if lost := _HOLDS_DATA.get(self.delete.resource):
            for obj in cluster.all(self.delete):
                summary = f"Deleting {obj.get('kind')} {name_of(obj)} loses {lost}"
                fix = "Save what you need first."
                yield Finding("deletes-data", Severity.ERROR, self.subject, summary, fix=fix, waivable=True)

    def simulate(self, cluster: Snapshot) -> Snapshot:
        for address in self.read(cluster).values():
            cluster = cluster.assuming(address, None)
        return cluster
