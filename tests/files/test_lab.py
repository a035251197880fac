from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeforge_core.domain.errors import InputError, TooLargeError
from judgeforge_core.domain.lab import LabFile
from judgeforge_core.files.lab_yaml import read_lab, write_lab

KEY = "sk-0123456789abcdef"


def read(text):
    return read_lab(text.encode())


def test_text_stays_text_and_other_fields_get_their_types():
    lab = read("""\ufeff
metrics:
  - {name: 007, type: categorical, categories: [yes, no, true, null, 1.10], requires_reference: yes}
  - {name: 2026-01-01, type: Numeric, min: 1, max: 5, step: 0.5, explanation: }
rubrics:
judges:
  - &base {name: a, provider: openai, model: 4.10, temperature: 0.2, parameters: {n: 1, x: false, y: off}}
  - {<<: *base, name: b, temperature: null}
monitors: [{judge: a, where: {beta: True, version: 1.10}}]
""")
    first, second = lab.metrics
    assert (first.name, first.categories) == ("007", ("yes", "no", "true", "null", "1.10"))
    assert first.requires_reference is True and (second.name, second.step) == ("2026-01-01", 0.5)
    assert [(judge.model, judge.temperature) for judge in lab.judges] == [("4.10", 0.2), ("4.10", None)]
    assert lab.judges[0].parameters == {"n": 1, "x": False, "y": "off"}
    assert lab.monitors[0].where == {"beta": "true", "version": "1.10"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing", "empty"),
        ("metric: []", "'metric' is not a section"),
        ("metrics: [{name: a", "line 1: .*the closing } is missing"),
        ("metrics: [{name: a, type: numeric, min: low}]", "metrics, 'a': min: must be a number"),
        ("metrics: {name: a}", "metrics: must be a list"),
        ("metrics:\n\t- name: a", "line 2: .*tab"),
        ("metrics: []\njudges: []\nmetrics: []", "line 3: the key 'metrics' appears twice"),
        ("metrics: [{name: a, type: text}, {name: A, type: text}]", "entries 1 and 2 are both named"),
        ("metrics: [{name: a, type: text, explaination: x}]", "metrics, 'a': explaination: .*explanation"),
        ("metrics: [{type: text}]", "metrics, entry 1: name"),
        ("metrics: !!python/object/apply:os.getcwd []", "line 1: YAML tags"),
        (f"judges: [{{name: j, api_key: {KEY}}}]", "judges, 'j': .*_API_KEY.*Judges page"),
        (f"judges: [{{name: j, api_key:{KEY}}}]", "Judges page"),
        (f"judges: [{{name: j, parameters: {{api-key: {KEY}}}}}]", "Judges page"),
        (f"judges: [{{name: j, provider: {KEY}}}]", "judges, 'j': provider"),
        (f"judges: [{{name: j, provider: contains, {KEY}}}]", "not a known field"),
        (f"judges: [{{name: j, provider: contains, base_url: 'http://a:{KEY}'}}]", "base_url"),
        (f"judges:\n  - name: *{KEY}", "line 2"),
        (f'judges:\n  - name: j\n    model: "{KEY}', "line 3"),
    ],
)
def test_a_fault_names_its_place_and_no_value(text, message):
    with pytest.raises(InputError, match=message) as error:
        read(text)
    assert KEY[3:] not in str(error.value)


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize("text", [BOMB, "a: &a [*a]", "a: " + "[" * 600], ids=["bomb", "cycle", "deep"])
def test_a_file_that_grows_without_bound_is_refused(text):
    with pytest.raises(TooLargeError):
        read(text)


def test_defaults_are_left_out():
    text = "metrics:\n- name: a\n  type: text\n"
    assert write_lab(read(text + "  min: 0\n")) == text


def test_the_starter_set_reads_back():
    lab = read_lab((files("judgeforge_core") / "builtin" / "starter.yaml").read_bytes())
    assert lab.metrics and read(write_lab(lab)) == lab


words = st.sampled_from(["yes", "null", "~", "1e3", "007", "<<", "true", "a: b", " a\n", "\x85", ""]) | st.text()
values = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | words


@given(words, values, st.sampled_from([None, "auto", 0.5]))
def test_a_written_lab_reads_back(text, value, temperature):
    example = {"item": {"input": "q", "output": text, "metadata": {text: value}}, "value": text}
    judge = {"name": "1.10", "provider": "contains", "temperature": temperature, "parameters": {"p": value}}
    lab = LabFile(
        metrics=[{"name": "no", "type": "text", "judge_instructions": text}],
        judges=[judge | {"examples": {"no": [example]}}],
        monitors=[{"judge": "1.10", "where": {text: text}}],
    )
    assert read(write_lab(lab)) == lab
