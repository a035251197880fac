from judgeforge_core.services import access
from judgeforge_core.ui.common import frame, urls
from judgeforge_core.ui.setup import account_list, activity_log, earlier_names, key_list

VIEWS = {
    "Accounts": account_list.show,
    "API keys": key_list.show,
    "Activity": activity_log.show,
    "Earlier names": earlier_names.show,
}

frame.open_page("Team", "Who may sign in, the keys of bots and scripts, and what everyone did.")
access.require("administer")
VIEWS[urls.view(list(VIEWS))]()
