"""Streamlit keeps a widget's functions with the visitor's state. One made in a page keeps all that the page loaded."""

import ast
import weakref

from streamlit.testing.v1 import AppTest

from judgeforge_core.settings import PACKAGE

# These are called at once: `key` by sorting, `shown` by `urls.pick`, and `progress` by a service.
NOT_KEPT = ("key", "shown", "progress")


def functions_handed_on(page):
    nodes = list(ast.walk(ast.parse(page.read_text())))
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    harmless = [node.func for node in nodes if isinstance(node, ast.Call)]
    harmless += [node.value for node in nodes if isinstance(node, ast.keyword) and node.arg in NOT_KEPT]
    for node in nodes:
        is_own = isinstance(node, ast.Lambda) or (isinstance(node, ast.Name) and node.id in own)
        is_decorated = isinstance(node, ast.FunctionDef) and node.decorator_list
        if is_decorated or (is_own and node not in harmless):
            yield f"{page.name}:{node.lineno}"


def test_no_page_hands_a_function_of_its_own_to_a_widget():
    pages = list((PACKAGE.parent / "pages").glob("*.py"))
    assert pages and not [place for page in pages for place in functions_handed_on(page)]


def test_a_list_does_not_keep_the_function_that_words_its_options():
    def page(made, reference):
        from judgeforge_core.ui.common import urls

        def shown(option):
            return option.upper()

        urls.pick("Letter", ["a", "b"], "letter", shown=shown)
        made.append(reference(shown))
        del shown

    made = []
    app = AppTest.from_function(page, args=(made, weakref.ref), default_timeout=30).run()
    assert app.selectbox[0].options == ["A", "B"] and made[0]() is None
