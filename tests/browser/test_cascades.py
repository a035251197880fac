"""An analyst finds a cascade on Jury comparison, saves it, and sees how it stands."""

import pytest

from tests import build
from tests.services.runs.live import watch
from tests.services.scoring.juries import cascade_lab as lab


@pytest.mark.slow
def test_a_cascade_is_found_saved_and_followed(app, provider):
    lab.set_up(provider)
    build.items(lab.rows(range(400)))
    build.ratings([lab.is_good(n) != (n % 17 == 0) for n in range(400)])
    build.run(raters=["small", "large"])
    app.open("jury", dataset="golden").sees("A cascade up to large: Certified.", "US dollars for 1,000 calls")
    app.follow("See the cascade").sees("It asks large about", "differs from it on at most 5%, and saves")
    app.unfold("How we know").sees("that neither trained nor certified it")
    app.press("Save").sees("Saved as the jury correct-cascade")
    app.open("judges", view="Juries", jury="correct-cascade", dataset="golden").sees("correct: certified on golden")
    watch(jury="correct-cascade", rubric="one")
    app.open("monitors", dataset="live").sees("correct: certified on golden").is_free_of_errors()
