from gate.site.site import open_site
from gate.values.events import Event, Outcome


def test_the_report_and_the_alarms_at_a_terminal(gate):
    with open_site(gate.state) as site:
        for outcome, code, method in [
            (Outcome.GRANTED, "allowed", "pin"),
            (Outcome.GRANTED, "exit_button", "exit"),
            (Outcome.DENIED, "second_factor_missing", "card"),
            (Outcome.ALARM, "forced", None),
        ]:
            site.append(Event(site.now(), site.gate, outcome, code, code, method))
    assert "Entries: 1. Exits: 1. Refusals: 1. Alarms: 1." in gate("report", "7d").stdout
    assert gate.rows("report")[0]["refusals_by_cause"] == {"second_factor_missing": 1}
    assert "Entries: 1. Exits: 1." in gate("summary").stdout
    (month,) = gate.rows("summary", "30d")
    assert (month["entries"], month["step"], len(month["traffic"])) == (1, "day", 31)
    assert [row["code"] for row in gate.rows("alarms", "--acknowledge")] == ["forced"]
    assert gate.rows("alarms") == []


def test_ways_in_are_words_at_a_terminal_and_codes_in_json(gate):
    with open_site(gate.state) as site:
        for method in ("face+pin", "qr", "command"):
            site.append(Event(site.now(), site.gate, Outcome.GRANTED, "allowed", "In", method))
    for command in ("report", "summary"):
        text = gate(command).stdout
        assert all(f"1  {words}\n" in text for words in ("face + PIN", "QR pass", "by hand"))
        assert gate.rows(command)[0]["methods"] == {"face+pin": 1, "qr": 1, "command": 1}
