"""The demo corpus."""

import featqual


def test_the_demo_shows_a_real_difference_and_has_no_copies():
    document = featqual.run(metrics="none", classifiers="hmm", out=False, jobs=1).to_dict()
    errors = {row["features"]: row["value"] for row in document["results"]}
    assert errors["lfcc"] > 2 * max(errors["mfcc"], errors["plp"])
    assert "lfcc" not in [each["features"] for each in document["verdict"]["best"]]
    assert document["corpus"]["instances"] == 400
