from dresscut._util.boxes import grown


def test_a_grown_box_stays_in_the_image():
    assert grown((2, 10, 20, 28), 5, (30, 40)) == (0, 5, 25, 30)
