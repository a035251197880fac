from judgeforge_core.ui.common import frame, urls
from judgeforge_core.ui.monitor.problems import board, reading

VIEWS = {
    "Problems": board.show,
    "Read": lambda dataset: reading.show(dataset, ""),
}

frame.open_page("Problems", "What is wrong with the bot, who is on it, and whether the fix worked.")
dataset = frame.need_dataset()
VIEWS[urls.view(list(VIEWS), resets=["problem", "page"])](dataset)
