"""What holds for a service or page that forgets to check a role."""

import pytest

from judgeforge_core.domain.acting import acting_as
from judgeforge_core.domain.errors import ForbiddenError
from judgeforge_core.services import access
from judgeforge_core.store import datasets
from judgeforge_core.store.postgres import db
from tests.roles.lab import actor

pytestmark = pytest.mark.usefixtures("database")


def write():
    datasets.create("made", "file", "", False)


def test_who_may_not_read_runs_no_statement():
    for role in ("labeller", "ingest", None):
        for read in (datasets.listing, lambda: list(db.stream("SELECT 1"))):
            with acting_as(actor(role)), pytest.raises(ForbiddenError):
                read()


def test_a_viewer_writes_nothing_and_leaves_the_connection_fit_for_others():
    with acting_as(actor("viewer")):
        session = db.value("SELECT pg_backend_pid()")
        for attempt in (write, access.needs("read")(write)):
            with pytest.raises(ForbiddenError, match="change nothing"):
                attempt()
    write()
    assert db.value("SELECT pg_backend_pid()") == session


def test_a_part_of_an_act_is_allowed_and_not_logged_unless_it_is_an_admins():
    @access.needs("edit")
    def part():
        write()
        access.log("edit", "The part")

    @access.needs("ingest")
    def act(inner):
        inner()
        access.log("edit", "The act")

    with acting_as(actor("ingest")):
        act(part)
    with acting_as(actor("analyst")), pytest.raises(ForbiddenError):
        act(access.needs("administer")(write))
    with acting_as(actor("admin")):
        act(access.needs("administer")(lambda: access.log("edit", "The admin's part")))

    assert db.rows("SELECT actor, action FROM activity ORDER BY id") == [
        ("The ingest", "The act"),
        ("The admin", "The admin's part"),
        ("The admin", "The act"),
    ]


def test_housekeeping_is_for_readers_alone():
    with acting_as(actor("labeller")), pytest.raises(ForbiddenError), access.housekeeping():
        write()
    with acting_as(actor("viewer")), access.housekeeping():
        write()
    assert datasets.find("made")
