import streamlit as st

from judgeforge_core.ui.common import frame, reviewer_name, urls
from judgeforge_core.ui.monitor.problems import board, discovery, reading, weak_spots

VIEWS = {
    "Problems": board.show,
    "Read": reading.show,
    "Where it fails": weak_spots.show,
    "How it fails": discovery.show,
}

frame.open_page("Problems", "What is wrong with the bot, who is on it, and whether the fix worked.")
dataset = frame.need_dataset()
with st.container(horizontal=True, vertical_alignment="bottom", horizontal_alignment="distribute"):
    view = urls.view(list(VIEWS), resets=["problem", "page"])
    with st.container(width=240, gap=None):
        author = reviewer_name.ask()
        reviewer_name.remember(author)
VIEWS[view](dataset, author)
