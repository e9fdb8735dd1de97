"""Finding what a template asks for and will not get. Django itself would leave a silent gap.

Every branch is followed, also those that a sample does not take.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from django.contrib.staticfiles import finders
from django.template import Context, Engine, Template, TemplateDoesNotExist, VariableDoesNotExist
from django.template.base import (
    FilterExpression,
    Node,
    NodeList,
    Origin,
    TextNode,
    TokenType,
    Variable,
)
from django.template.defaulttags import ForNode, IfNode, URLNode
from django.template.loader_tags import BlockNode, ExtendsNode, IncludeNode
from django.template.smartif import TokenBase
from django.templatetags.i18n import BlockTranslateNode
from django.templatetags.static import StaticNode
from django.urls import get_resolver

# Stands for what only rendering can tell, so nothing about it is a fault.
UNKNOWN = object()
BUILT_IN = {"forloop": UNKNOWN, "block": UNKNOWN, "True": True, "False": False, "None": None}
Scope = dict[str, Any]


class Inspection:
    """Of one template, with all that it extends and includes."""

    def __init__(self, template: Template, values: Mapping[str, Any]) -> None:
        self.reached: list[Template] = []
        # What it asks for in vain, and what else is wrong. Each is a template's name and a text.
        self.missing: set[tuple[str, str]] = set()
        self.faults: set[tuple[str, str]] = set()
        self._within: list[Origin] = []
        self._template(template, {**BUILT_IN, **values})

    def _template(self, template: Template, scope: Scope) -> None:
        if template.origin not in self._within:
            self.reached.append(template)
            self._within.append(template.origin)
            self._nodes(template.nodelist, scope)
            self._within.pop()

    def _nodes(self, nodes: NodeList, scope: Scope) -> None:
        for node in nodes:
            match node:
                case ForNode():
                    self._loop(node, scope)
                case ExtendsNode():
                    self._extension(node, scope)
                case _:
                    self._node(node, scope)

    def _node(self, node: Node, scope: Scope) -> None:
        parts = dict(vars(node))
        given = parts.pop("extra_context", {})
        for expression in _expressions(list(parts.values())):
            self._value(expression, scope, node)
        inner = (
            scope | {k: self._value(v, scope, node) for k, v in given.items()} if given else scope
        )
        self._references(node, inner)
        if isinstance(node, IfNode):
            children = [nodes for _, nodes in node.conditions_nodelists]
        else:
            children = [parts[name] for name in node.child_nodelists if parts.get(name)]
        for nodes in children:
            self._nodes(nodes, inner)
        for name in ("target_var", "asvar", "variable", "variable_name", "var_name"):
            if isinstance(parts.get(name), str):
                scope[parts[name]] = UNKNOWN

    def _references(self, node: Node, scope: Scope) -> None:
        match node:
            case IncludeNode() if included := self._named(node.template, node):
                self._template(included, dict(scope))
            case BlockTranslateNode():
                tokens = [*node.singular, *(node.plural or [])]
                names = {each.contents for each in tokens if each.token_type is TokenType.VAR}
                self.missing |= {(_file(node), x) for x in names - {*scope, node.countervar}}
            case TextNode() if slip := re.search(r"\{[{%].{0,30}", node.s):
                self.faults.add((_file(node), f"{slip[0]!r} is not closed on its line."))
            case URLNode(asvar=None) if (route := _literal(node.view_name)) and not _is_a_route(
                route
            ):
                self.faults.add((_file(node), f"There is no page called {route}."))
            case StaticNode() if (path := _literal(node.path)) and not finders.find(path):
                self.faults.add((_file(node), f"There is no static file {path}."))

    def _loop(self, node: Any, scope: Scope) -> None:
        """What any of the rows has will do."""
        rows, names = self._value(node.sequence, scope, node), node.loopvars
        before, found = self.missing, []
        for row in rows if isinstance(rows, list | tuple) and rows else [UNKNOWN]:
            unpacked = row if len(names) > 1 and isinstance(row, tuple) else [row] * len(names)
            self.missing = set()
            self._nodes(node.nodelist_loop, scope | dict(zip(names, unpacked, strict=False)))
            found.append(self.missing)
        self.missing = before | set.intersection(*found)
        self._nodes(node.nodelist_empty, scope)

    def _extension(self, node: Any, scope: Scope) -> None:
        if parent := self._named(node.parent_name, node):
            first = len(self.reached)
            self._template(parent, scope)
            offered = {name for each in self.reached[first:] for name in _blocks(each)}
            for block in node.nodelist:
                if isinstance(block, BlockNode) and block.name not in offered:
                    known = ", ".join(sorted(offered)) or "none"
                    fault = f"{parent.name} has no block {block.name}. It has {known}."
                    self.faults.add((_file(node), fault))
        self._nodes(node.nodelist, scope)

    def _named(self, name: FilterExpression, node: Node) -> Template | None:
        if not (text := _literal(name)):
            return None
        try:
            skip = self._within if isinstance(node, ExtendsNode) else None
            template: Template = Engine.get_default().find_template(text, skip=skip)[0]
        except TemplateDoesNotExist:
            self.faults.add((_file(node), f"There is no template {text}."))
            return None
        return template

    def _value(self, expression: FilterExpression, scope: Scope, node: Node) -> Any:
        arguments = [each for _, given in expression.filters for is_name, each in given if is_name]
        values = [self._looked_up(each, scope, node) for each in [expression.var, *arguments]]
        if any(each is UNKNOWN for each in values):
            return UNKNOWN
        try:
            return expression.resolve(Context(scope))
        except Exception as error:  # A filter may raise anything.
            self.faults.add((_file(node), f"{expression.token} fails: {error}"))
            return UNKNOWN

    def _looked_up(self, variable: object, scope: Scope, node: Node) -> Any:
        if not (isinstance(variable, Variable) and variable.lookups):
            return variable
        if scope.get(variable.lookups[0]) is UNKNOWN:
            return UNKNOWN
        try:
            return variable.resolve(Context(scope))
        except VariableDoesNotExist:
            self.missing.add((_file(node), ".".join(variable.lookups)))
            return UNKNOWN


def _expressions(part: object) -> Iterator[FilterExpression]:
    match part:
        case FilterExpression():
            yield part
        case TokenBase():  # a condition
            yield from _expressions([part.first, part.second, part.value])
        case dict():
            yield from _expressions(list(part.values()))
        case list() | tuple() if not isinstance(part, NodeList):
            for each in part:
                yield from _expressions(each)


def _file(node: Node) -> str:
    return node.origin.name


def _literal(expression: Any) -> str:
    is_plain = isinstance(expression.var, str) and not expression.filters
    return str(expression.var) if is_plain else ""


def _blocks(template: Template) -> list[str]:
    nodes = template.nodelist.get_nodes_by_type(BlockNode)
    return [each.name for each in nodes if isinstance(each, BlockNode)]


def _is_a_route(name: str) -> bool:
    *spaces, view = name.split(":")
    resolver = get_resolver()
    for space in spaces:
        if space not in resolver.namespace_dict:
            return False
        resolver = resolver.namespace_dict[space][1]
    return view in resolver.reverse_dict
