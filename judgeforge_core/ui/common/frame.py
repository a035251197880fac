"""What stands around every page: the dataset that it is about, and what is said when something goes wrong."""

import time
import uuid

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import UnavailableError, UserError
from judgeforge_core.domain.markdown import plain
from judgeforge_core.services import access
from judgeforge_core.services.catalog import splits
from judgeforge_core.services.review import offers
from judgeforge_core.settings import PACKAGE
from judgeforge_core.ui.common import contrast, demo_notice, drafts, sign_out, text, urls

ICON = str(PACKAGE / "builtin" / "icon.svg")
_LOGO = str(PACKAGE / "builtin" / "logo.svg")
RETRY_SECONDS = 3
FOLDED = "Data and set-up"
_WRITTEN = "dataset by default"
_SCOPE = "scope"
# By page, the parameters that say what is being edited, which is the same under every dataset.
_EDITED = {"metrics": ("metric", "rubric", "name"), "judges": ("judge", "jury"), "lab": ("judge", "metric")}


def show(page: StreamlitPage, sections: dict[str, list[tuple[StreamlitPage, str]]]) -> None:
    """Draw the sidebar and run the page. The dataset stands above the navigation, so it never scrolls out of sight."""
    splits.enter_by("page", st.session_state.setdefault("visit", uuid.uuid4().hex))
    st.logo(_LOGO, size="large", icon_image=ICON)
    contrast.keep_readable()
    scope = st.sidebar.container()
    with st.sidebar.container(gap="xxsmall"):
        for section, every in sections.items():
            if pages := [(each, icon) for each, icon in every if _is_open(each)]:
                _show_section(section, pages, page)
        sign_out.show()
    if not _is_open(page):
        _turn_away(page)
        return
    try:
        with scope:
            _choose_dataset(page.url_path)
            demo_notice.show(current())
        text.show_flash()
        with drafts.around_page():
            page.run()
    except UnavailableError as error:
        text.alert("error", f"{error} Nothing that was saved is lost, and this page tries again by itself.")
        time.sleep(RETRY_SECONDS)
        st.rerun()
    except UserError as error:
        text.alert("error", str(error))


def _show_section(section: str, pages: list[tuple[StreamlitPage, str]], present: StreamlitPage) -> None:
    st.space("xsmall")
    if section == FOLDED:
        is_here = any(each.url_path == present.url_path for each, _ in pages)
        links = st.expander(section, expanded=is_here, type="compact").container(gap="xxsmall")
    else:
        st.caption(section)
        links = st.container(gap="xxsmall")
    for each, icon in pages:
        label = f"{each.title} (labelling)" if each.url_path == "review" else each.title
        links.page_link(each, label=label, icon=icon, width="stretch")


def _is_open(page: StreamlitPage) -> bool:
    if page.url_path == "team":
        return access.may("administer")
    return access.may("read") or (page.url_path == "review" and access.may("label"))


def _turn_away(page: StreamlitPage) -> None:
    if not (access.may("read") or access.may("label")):
        st.info("You have no role yet, so there is nothing to show. Ask an admin for one.")
        return
    if not page.url_path:
        urls.go("review")
    st.title(page.title, anchor=False)
    st.info(f"Your role does not include the {page.title} page.")
    if not access.may("read"):
        urls.link("review", "Go to what there is to label")


def on_error(error: Exception) -> bool:
    """Show an uncaught error, also one of a callback or fragment. Its trace goes only to the server's log."""
    ours = isinstance(error, UserError)
    text.alert(
        "error",
        str(error) if ours else "Something went wrong on this page. The server's log has the details.",
    )
    return True


def current() -> Dataset | None:
    found: Dataset | None = st.session_state.get(_SCOPE)
    return found


def open_page(title: str, about: str) -> None:
    st.title(title, anchor=False)
    st.caption(about)


def need_dataset() -> Dataset:
    """Give the chosen dataset, or end the page with a way forward when there is none."""
    dataset = current()
    if not dataset and not access.may("read"):
        st.info("There is nothing to label yet. An analyst or an admin can queue items for you.")
        st.stop()
    if not dataset:
        st.info("There is no data yet.")
        urls.link("data", "Import a file, or send your bot's traffic")
        st.stop()
    if dataset.description:
        icon = "science" if dataset.simulated else "info"
        st.caption(f":material/{icon}: " + plain(f"{dataset.name}: {dataset.description}"))
    return dataset


def refresh_while_waiting(seconds: int = 4) -> None:
    """Draw the page again shortly, for a view whose scores are on their way."""
    drawn = time.monotonic()

    @st.fragment(run_every=seconds)
    def tick() -> None:
        if time.monotonic() - drawn > seconds / 2:
            st.rerun()

    tick()


def switch_to(dataset: str) -> None:
    """Choose a dataset for the next drawing of the page."""
    st.session_state[urls.DATASET] = dataset
    urls.put(dataset=dataset)


def _choose_dataset(page: str) -> None:
    """The address decides, then this visit's last choice, then what suits the page."""
    every = {dataset.name: dataset for dataset in offers.datasets()}
    st.session_state[_SCOPE] = None
    if not every:
        return
    prefer_labelled = page in ("runs", "jury", "lab", "score", "releases")
    usual = min(every.values(), key=lambda d: (d.kind != ("golden" if prefer_labelled else "live"), d.simulated, d.id))
    asked, chosen = urls.get(urls.DATASET), st.session_state.get(urls.DATASET)
    if asked and asked not in every:
        text.alert("warning", f"There is no dataset named '{asked[:100]}'.")
    name = next(each for each in (asked, chosen, usual.name) if each and each in every)
    st.session_state["url:dataset"] = name
    st.selectbox("Dataset", list(every), key="url:dataset", on_change=_changed, args=(page,))
    # A default that was only written into the address is not a choice, and does not follow to the next page.
    if asked and asked != st.session_state.get(_WRITTEN):
        st.session_state[urls.DATASET] = name
    if name != asked:
        st.session_state[_WRITTEN] = name
        urls.put(dataset=name)
    st.session_state[_SCOPE] = every[name]


def _changed(page: str) -> None:
    """The other parameters were about the dataset before."""
    st.session_state[urls.DATASET] = st.session_state["url:dataset"]
    kept = {name: value for name in ("view", *_EDITED.get(page, ())) if (value := urls.get(name))}
    st.query_params.from_dict({urls.DATASET: st.session_state["url:dataset"]} | kept)
