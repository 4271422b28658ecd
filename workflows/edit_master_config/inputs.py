"""The inputs of edit-master-config."""

import json
from collections.abc import Iterator, Mapping
from textwrap import shorten
from typing import Annotated, Any

import yaml
from pydantic import Field, ValidationInfo, field_validator

from shiftwright.diagnosis.hosts import all_hosts
from shiftwright.diagnosis.units.configuration import master_config
from shiftwright.engine.inputs import Asked, Inputs, Option, Pick, Secret
from shiftwright.model.redaction import redact
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.edit_master_config.editing import REMOVE, keys_of, leaves
from shiftwright.workflows.shared.units.inputs import HostNames


def _settings(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    """The first master's keys, each with its value."""
    for host in [host for host in all_hosts(cluster) if "master" in host.roles][:1]:
        for key, value in leaves(redact(master_config(cluster, host.name).data or {})):
            yield Option(key, shorten(json.dumps(value) if not isinstance(value, str) else value, 60))


def _takes_value(answers: Mapping[str, str]) -> bool:
    return answers.get("remove") != "true" and not answers.get("secret_value")


class EditMasterConfig(Inputs):
    """Change one setting of master-config.yaml, on one master at a time."""

    key: Annotated[str, Pick(_settings, free=True)] = Field(description="The setting, as in servingInfo.bindAddress")
    remove: bool = Field(False, description="Remove the setting")
    secret_value: Annotated[str | None, Secret(), Asked(after=lambda answers: answers.get("remove") != "true")] = Field(
        None, description="A new value with a password in it. Otherwise leave this empty"
    )
    value: Annotated[str | None, Asked(after=_takes_value, needed=True)] = Field(
        None, validate_default=True, description="Its new value, as YAML; '' for empty text"
    )
    host: HostNames = Field(("masters",), min_length=1, description="The masters")
    validator: bool = Field(True, description="First have OpenShift's own validator read each new file")

    @field_validator("key")
    @classmethod
    def _is_path(cls, key: str) -> str:
        keys_of(key)
        return key

    @field_validator("secret_value", "value")
    @classmethod
    def _is_yaml(cls, text: str | None) -> str | None:
        try:
            if text and (len(text) > 65536 or any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text))):
                raise ValueError("can have at most 65,536 characters, and no YAML alias")
            yaml.safe_load(text or "")
        except (yaml.YAMLError, RecursionError):
            raise ValueError("is not valid YAML. Put text with special characters in 'single quotes'") from None
        return text

    @field_validator("value")
    @classmethod
    def _is_the_one_value(cls, text: str | None, earlier: ValidationInfo) -> str | None:
        if not {"key", "remove", "secret_value"} <= earlier.data.keys():
            return text
        if (text is not None) + (earlier.data["secret_value"] is not None) + earlier.data["remove"] != 1:
            lacking = "is needed; write '' for empty text. Or give secret_value, or remove=true"
            raise ValueError("goes with neither secret_value nor remove=true" if text else lacking)
        setting = {keys_of(earlier.data["key"])[-1]: (value := yaml.safe_load(text or ""))}
        if isinstance(value, str | list | dict) and redact(setting) != setting:
            raise ValueError("holds a secret: give it as secret_value, which stays out of the journal")
        return text

    @property
    def wanted(self) -> Any:
        return REMOVE if self.remove else yaml.safe_load(self.value or self.secret_value or "")
