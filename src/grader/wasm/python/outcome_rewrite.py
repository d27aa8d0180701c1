"""Compiles tests so that they report their assertions and comparisons to a monitor."""

import ast
from types import CodeType
from typing import Any

# Stands for the monitor until the code is compiled. A constant has no name for an answer to rebind.
PLACEHOLDER = "\0monitor"
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef, ast.Import, ast.ImportFrom)


class Rewriter(ast.NodeTransformer):
    """Also notes what the tests hold, to save a second walk."""

    def __init__(self, source: str, file: str) -> None:
        self.has_assertions = False
        # A line that looks like a check, but whose result nothing reads.
        self.idle_line: int | None = None
        self.read: set[str] = set()
        self.bound: set[str] = set()
        self.imported: set[str] = set()
        # Attributes that the tests may replace themselves, by assignment or through `mock`.
        self.patched: set[str] = set()
        self.file, self.tree = file, ast.parse(source, file)
        self.only_defines = all(map(is_definition, self.tree.body))
        self.visit(self.tree)
        self.functions = mark_tests(self.tree.body)
        self.methods = [
            name
            for node in self.tree.body
            if isinstance(node, ast.ClassDef) and is_test_class(node)
            for name in mark_tests(node.body)
        ]
        mark_last_exit(self.tree.body)

    def compile(self, monitor: object) -> CodeType:
        return with_monitor(compile(self.tree, self.file, "exec", dont_inherit=True), monitor)

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        self.generic_visit(node)
        self.has_assertions = True
        node.test = report("asserted", node.test)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if not all(isinstance(operator, (ast.Is, ast.IsNot)) for operator in node.ops):
            node.left = compared(node.left)
            node.comparators = [
                compared(side, "searched" if isinstance(op, (ast.In, ast.NotIn)) else "compared")
                for op, side in zip(node.ops, node.comparators, strict=True)
            ]
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        """Numbers are compared as `abs(found - expected) < tolerance`."""
        self.generic_visit(node)
        if isinstance(node.op, ast.Sub):
            node.left, node.right = compared(node.left), compared(node.right)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        if name == "main":
            node.func = report("main", node.func)
        elif name.startswith("assert") and isinstance(node.func, ast.Attribute):
            self.has_assertions = True
            node.func = report("counted", node.func)
            node.args = [compared(argument) for argument in node.args]
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        (self.read if isinstance(node.ctx, ast.Load) else self.bound).add(node.id)
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if isinstance(node.value, str):
            self.patched.add(node.value.rpartition(".")[2])
        return node

    def generic_visit(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.Attribute(ctx=ast.Store()):
                self.patched.add(node.attr)
            case ast.Expr(value=ast.Compare() | ast.Call(func=ast.Attribute(attr="testmod"))):
                self.idle_line = self.idle_line or node.lineno
            case ast.Import():
                self.imported.update(alias.name for alias in node.names)
            case ast.ImportFrom(module=str(module)):
                self.imported.add(module)
            case ast.alias():
                self.bound.add(node.asname or node.name.partition(".")[0])
            case ast.arg():
                self.bound.add(node.arg)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.ExceptHandler():
                self.bound.add(node.name or "")
        return super().generic_visit(node)


def is_definition(node: ast.stmt) -> bool:
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_text or isinstance(node, DEFINITIONS)


def is_test_class(node: ast.ClassDef) -> bool:
    return node.name.startswith("Test") or any("Test" in ast.unparse(base) for base in node.bases)


def mark_tests(body: list[ast.stmt]) -> list[str]:
    """Makes each test say that it was entered, and returns their names."""
    names = []
    for node in body:
        if isinstance(node, FUNCTIONS) and node.name.startswith("test"):
            name = ast.copy_location(ast.Constant(node.name), node)
            node.body.insert(0, ast.copy_location(ast.Expr(report("entered", name)), node))
            names.append(node.name)
    return names


def mark_last_exit(body: list[ast.stmt]) -> None:
    """An exit that is the tests' last statement gives their result, and is not early."""
    match body[-1:]:
        case [ast.If() as last]:
            mark_last_exit(last.body)
            mark_last_exit(last.orelse)
        case [ast.Expr(value=ast.Call(args=[] | [_], keywords=[]) as call)]:
            match call.func:
                case ast.Name(id="exit") | ast.Attribute(value=ast.Name(id="sys"), attr="exit"):
                    call.func = report("exited", call.func).func


def compared(node: ast.expr, method: str = "compared") -> ast.expr:
    return node if isinstance(node, (ast.Constant, ast.Starred)) else report(method, node)


def report(method: str, node: ast.expr) -> ast.Call:
    monitor = ast.copy_location(ast.Constant(PLACEHOLDER), node)
    function = ast.copy_location(ast.Attribute(monitor, method, ast.Load()), node)
    return ast.copy_location(ast.Call(function, [node], []), node)


def with_monitor(code: CodeType, monitor: object) -> CodeType:
    def replaced(value: Any) -> Any:
        if isinstance(value, CodeType):
            return with_monitor(value, monitor)
        return monitor if isinstance(value, str) and value == PLACEHOLDER else value

    return code.replace(co_consts=tuple(map(replaced, code.co_consts)))
