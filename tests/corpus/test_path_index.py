from featqual.reading import PathIndex

INDEX = PathIndex((path, path) for path in ("1", "ann/1", "wav/bob/1", "joann/2", "zoe\u0308/3"))


def test_an_ending_is_whole_names_and_gives_every_path_that_fits():
    assert INDEX.ending_with("bob/1") == ["wav/bob/1"]
    assert INDEX.ending_with("1") == ["1", "ann/1", "wav/bob/1"]
    assert INDEX.ending_with("ann/2") == []
    assert INDEX.ending_with("zo\xeb/3") == ["zoe\u0308/3"]


def test_a_longer_path_gives_the_longest_whole_path_at_its_end():
    assert INDEX.at_end_of("/old/ann/1") == ["ann/1"]
    assert INDEX.at_end_of("/old/bob/1") == ["1"]
    assert INDEX.at_end_of("/old/bob/1", min_names=2) == []
