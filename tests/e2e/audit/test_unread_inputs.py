"""What a report says that a key on reads would save."""


def test_the_saving_is_the_share_of_listed_inputs_that_nothing_read(recorded):
    names = [f"pkg/{i}.txt" for i in range(4)]
    recorded.project.write(dict.fromkeys(names, ""))
    recorded.action("//pkg:part", "cat pkg/0.txt", names, mnemonic="Part")
    recorded.action("//pkg:whole", "cat pkg/*.txt", names, mnemonic="Whole")
    recorded.action("//pkg:fails", "false", names, mnemonic="Fails")
    savings = recorded.report().report["keyOnReads"]
    assert [(row["mnemonic"], row["percentSaved"]) for row in savings] == [("Part", 75)]
