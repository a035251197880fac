from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.ui.common import frame, urls
from judgeforge_core.ui.releases import comparing, history, trying

frame.open_page("Releases", "Is the new version of your bot better, and which answers did it break?")
dataset, catalog = frame.current(), Catalog()
view = urls.view(["Compare", "Try a prompt", "History"], resets=["page"])

if view == "Compare":
    comparing.show(dataset, catalog)
elif view == "Try a prompt":
    trying.show(dataset, catalog)
else:
    history.show(dataset)
