import ast
from graphlib import TopologicalSorter
from pathlib import Path

import factmill

ROOT = Path(factmill.__file__).parent


def test_no_files_import_each_other_even_in_a_function_or_for_types():
    files = {
        ".".join(("factmill", *path.relative_to(ROOT).with_suffix("").parts)).removesuffix(".__init__"): path
        for path in ROOT.rglob("*.py")
        if "demo" not in path.relative_to(ROOT).parts
    }
    imports = {name: set() for name in files}
    for name, path in files.items():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imports[name] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                inner = (f"{node.module}.{alias.name}" for alias in node.names)
                imports[name] |= {module if module in files else node.module for module in inner}
    assert "factmill.model.claim" in imports["factmill.store.facts"]
    TopologicalSorter(imports).prepare()
