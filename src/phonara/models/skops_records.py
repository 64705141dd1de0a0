"""The estimator in a skops archive, read as plain records: no class in it is imported or built."""

import json
from typing import Any

from phonara.models.archive import Archive

SCHEMA = "schema.json"

_TREE_FIELDS = {
    "children_left": "left_child",
    "children_right": "right_child",
    "feature": "feature",
    "threshold": "threshold",
}


class Record:
    """An object's class, and its attributes, each of which is read when it is asked for."""

    def __init__(self, node: dict[str, Any], archive: Archive) -> None:
        self.class_path = f"{node['__module__']}.{node['__class__']}"
        self.__archive = archive
        has_state = node["__loader__"] in ("ObjectNode", "TreeNode") and "content" in node
        is_mapping = has_state and node["content"]["__loader__"] == "DictNode"
        self.__state = node["content"]["content"] if is_mapping else {}

    def __getattr__(self, name: str) -> Any:
        if name not in self.__state:
            raise AttributeError(f"{self.class_path} has no {name}")
        setattr(self, name, value := _value(self.__state[name], self.__archive))
        return value


def read_schema(archive: Archive) -> Any:
    return archive.json(SCHEMA, max_mb=256)  # skops spends some 10 kB on each tree


def read_record(archive: Archive) -> Any:
    return _value(read_schema(archive), archive)


def _value(node: dict[str, Any], archive: Archive) -> Any:
    match node["__loader__"]:
        case "JsonNode":
            return json.loads(node["content"])
        case "ListNode" | "TupleNode":
            return [_value(each, archive) for each in node["content"]]
        case "NdArrayNode" if node["type"] == "numpy":
            return archive.array(node["file"])[()]
        case "TreeNode":
            tree: Any = Record(node, archive)
            for name, stored_as in _TREE_FIELDS.items():
                setattr(tree, name, tree.nodes[stored_as])
            tree.value = tree.values
            return tree
    return Record(node, archive)
