from rlctl.report.markup import estimate


def test_an_estimate_that_rounds_to_zero_has_no_sign():
    assert [estimate(mean, 40).split()[0] for mean in (-0.3, -0.0, -0.7)] == ["0", "0", "-1"]
