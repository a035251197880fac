"""Keep text whole, and at a contrast of 4.5 to 1 in both themes, where Streamlit's theme has no setting for it."""

import streamlit as st

from judgeforge_core.services import access

# Streamlit draws quiet text at 60% of the page's colour, and code in pale colours. And no one blue is both dark enough
# to stand behind white text and light enough to be read on the dark page, so a chosen view keeps the page's colour.
_QUIET = """
<style>
[data-testid=stCaptionContainer] { opacity: 0.78 !important; }
[data-testid=stExpander] summary, [data-testid=stExpander] summary > span { color: inherit; opacity: 1; }
[data-testid=stCode] .token { color: inherit !important; }
[data-testid=stButtonGroup] button:is([aria-checked=true], [aria-pressed=true]) { color: inherit !important; }
</style>
"""
# It cuts a link off at the end of its first line.
_LONG_LINKS = """
<style>
[data-testid=stMain] [data-testid=stPageLink] :is(a, span, div, p) { white-space: normal; }
</style>
"""
# It draws disabled fields at 40%, and a viewer has to read those.
_DISABLED = """
<style>
[data-testid=stMain] :is([data-testid=stTextInput], [data-testid=stTextArea], [data-testid=stNumberInput],
    [data-testid=stSelectbox], [data-testid=stMultiSelect], [data-testid=stCheckbox], [data-testid=stRadio],
    [data-testid=stSlider], [data-testid=stDateInput], [data-testid=stButtonGroup]
):has(:disabled, [aria-disabled=true], [data-disabled]) :is(div, label, span, p, input, textarea, button) {
    color: inherit !important;
    -webkit-text-fill-color: currentcolor !important;
}
[data-testid=stMain] :disabled::placeholder { color: inherit !important; opacity: 0.8; }
[data-testid=stRadio] label:has(:disabled:checked) p { font-weight: 700; }
</style>
"""


def keep_readable() -> None:
    st.html(_QUIET + _LONG_LINKS + ("" if access.may("edit") else _DISABLED))
