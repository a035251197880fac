from datetime import date

from judgeforge_core.domain.periods import Period


def test_a_period_names_both_years_only_across_new_year():
    assert str(Period.week_of(date(2027, 1, 1))) == "28 Dec 2026 to 3 Jan 2027"
    assert str(Period.week_of(date(2027, 1, 4))) == "4 Jan to 10 Jan 2027"
