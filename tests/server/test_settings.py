from tests.support.server import earscape


def test_a_variable_that_is_no_setting_gets_a_warning_with_the_nearest_one():
    done = earscape("models", "list", EARSCAPE_MAX_STREAM="5", EARSCAPE_COUNTY="FRA")
    assert done.returncode == 0
    county, stream = done.stderr.splitlines()
    assert "EARSCAPE_COUNTY is no setting" in county
    assert county.endswith("EARSCAPE_COUNTRY.")
    assert stream.endswith("EARSCAPE_MAX_STREAMS.")


def test_known_variables_get_none():
    known = {"API_KEY": "k", "SERVER": "127.0.0.1:1", "TEST_DATA": ".", "max_queue": "3"}
    done = earscape("models", "list", **{f"EARSCAPE_{name}": x for name, x in known.items()})
    assert (done.returncode, done.stderr) == (0, "")
