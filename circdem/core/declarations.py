"""Reading YAML files into validated models, with errors that name the place and the nearest key."""

import json
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from circdem.errors import InputError, did_you_mean

# YAML and notebooks give a name such as 2019 as a number.
Name = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


class Declared(BaseModel):
    """An immutable model that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        if isinstance(values, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in values:
                if key not in known:
                    raise ValueError(f"unknown key {key!r}.{did_you_mean(str(key), known)}")
        return values

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some values changed."""
        return validate(type(self), {**self.model_dump(by_alias=True), **changes}, "The options")


Model = TypeVar("Model", bound=Declared)


class _UniqueKeyLoader(yaml.SafeLoader):
    """PyYAML lets the last of two equal keys win, which would silently drop a setting."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is set twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        text = path.read_bytes()
        # PyYAML misreads some JSON, such as the number 1e-06.
        content = json.loads(text) if path.suffix == ".json" else yaml.load(text, _UniqueKeyLoader)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line} is not valid YAML: {error.problem}.") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except ValueError as error:
        raise InputError(f"Cannot read {path}: {error}.") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} should hold 'key: value' lines.")
    return content


def validate(model: type[Model], content: Any, origin: object) -> Model:
    try:
        return model.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
        problem = first["msg"].removeprefix("Value error, ")
        raise InputError(f"{origin}{', ' + place.lstrip('.') if place else ''}: {problem}") from error
