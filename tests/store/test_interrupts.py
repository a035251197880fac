import pytest

from judgeforge_core.store.postgres import db


def test_ctrl_c_in_the_middle_of_a_copy_stays_an_interrupt(database, caplog):
    def interrupted():
        with db.transaction():
            db.value("SELECT 1")
            db.driver().pgconn.send_query(b"COPY (SELECT generate_series(1, 1000000)) TO STDOUT")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert db.value("SELECT 1") == 1
    assert not caplog.records
