"""A scripted model for discovery, which proposes and sorts by keywords.

    provider.answer = Scripted(Fault("Invented return period", "It names a period that no policy has.", "90 days"))

It proposes each fault whose `keyword` or `complaint` is in the evidence, known or not, and finds a fault in each answer
whose output has the keyword. Calls that are not discovery's go to `otherwise`.
"""

import html
import re
from dataclasses import dataclass

from tests.provider import Value


@dataclass(frozen=True)
class Fault:
    name: str
    definition: str
    keyword: str
    complaint: str = ""  # a word of the notes about it


def is_proposing(asked):
    return "new_1" in asked.names


def is_sorting(asked):
    return '<problem number="1">' in asked.system


class Scripted:
    def __init__(self, *faults, otherwise=lambda asked: None):
        self.faults, self.otherwise = faults, otherwise

    def __call__(self, asked):
        if is_proposing(asked):
            return self._propose(asked)
        return self._sort(asked) if is_sorting(asked) else self.otherwise(asked)

    def _propose(self, asked):
        cases = re.findall(r'<case number="(\d+)">\n(.*?)\n</case>', asked.user, re.DOTALL)
        proposed = []
        for fault in self.faults:
            signs = [each.lower() for each in (fault.keyword, fault.complaint) if each]
            if numbers := [number for number, text in cases if any(sign in text.lower() for sign in signs)]:
                proposed.append(Value(fault.name, f"{fault.definition} [{', '.join(numbers[:3])}]"))
        return dict(zip(asked.names, proposed + [Value("none", "none")] * len(asked.names), strict=False))

    def _sort(self, asked):
        shown = [fault for fault in self.faults if fault.keyword.lower() in asked.part("output").lower()]
        has = {
            number: any(fault.name in text or fault.definition in text for fault in shown)
            for number, text in re.findall(r'<problem number="(\d+)">(.*)</problem>', html.unescape(asked.system))
        }
        if asked.names == ["problems"]:
            return Value(", ".join(number for number in has if has[number]) or "none", "It has the keyword.")
        return {f"problem_{number}": Value(found, "By its keyword.") for number, found in has.items()}
