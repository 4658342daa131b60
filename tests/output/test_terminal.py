import io
import sys
from pathlib import Path

from tqdm import tqdm

from skyfuse.engine.batch import Event, Outcome
from skyfuse.output.terminal import Terminal
from stand_in import made_up


def test_progress_goes_to_standard_error_and_makes_way_for_a_failure(capsys, monkeypatch):
    # A bar that another test left open would push this one to a second line.
    monkeypatch.setattr(tqdm, "_instances", set())
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    event = Event(["a.wav"], [Path("/a.wav")])
    terminal = Terminal(2, as_json=True)
    terminal._bar.mininterval = 0
    terminal.advance(event, 30, 60)
    terminal.show(Outcome(event, error="cut off"))
    terminal.close()
    out, err = capsys.readouterr()
    assert out == '{"inputs": ["a.wav"], "error": "cut off"}\n'
    assert " 25% " in err and "a.wav at 0:30.0" in err
    assert "a.wav: cut off" in err.splitlines()


def test_a_log_gets_no_progress_bar(capsys):
    terminal = Terminal(2, as_json=True)
    terminal._bar.mininterval = 0
    terminal.advance(Event(["a.wav"], [Path("/a.wav")]), 30, 60)
    terminal.close()
    assert capsys.readouterr().err == ""


def test_a_name_that_the_terminal_cannot_encode_is_spelt_out(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding="latin-1"))
    Terminal(1, as_json=False).show(Outcome(Event(["é空.wav"], []), made_up()))
    assert sys.stdout.buffer.getvalue().endswith(b"\xe9\\u7a7a.wav\n")
