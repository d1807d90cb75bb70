import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import onmt_admix

CAT, DOG = "Taco ga dribo seeso.", "Godo ga elppao sekilo."
ITEMS = [
    *("https://example.org/a_(b)?x=1&y=2#z", "www.example.org/x", "ann.lee+x@example.org"),
    *("{name}", "{{ user.name }}", "%(n)d", "%1$s", "${HOME}", "<br/>", '<a href="x.html">'),
    *("3,141.59", "12:30", "7", "👩‍👩‍👧", "🇿🇦", "Москва", "東京", "Łódź", "€", "｟x｠", "％0020"),
]


@pytest.fixture(scope="module", params=["neural", "phrases"])
def translate(models, request):
    documents = onmt_admix.load(models / request.param)
    return lambda text: documents.translate([text])[0]


def test_a_paragraph_keeps_its_sentences_and_a_text_its_layout(translate):
    cat, dog = translate(CAT), translate(DOG)
    assert {"cat", "sees", "bird"} <= set(re.findall(r"\w+", cat)) and "apple" in dog
    layout = "  {0} {1}  {0}\n\n\t- {1}\t{0} \n12. {1}\n---\n"
    assert translate(layout.format(CAT, DOG)) == layout.format(cat, dog)
    assert translate(f"<p>{CAT}</p><p>{DOG}</p> 😀") == f"<p>{cat}</p><p>{dog}</p> 😀"


@pytest.mark.parametrize("item", ITEMS)
def test_an_item_arrives_once_and_unchanged(translate, item):
    for text in (f"{item} {CAT}", f"Taco ga {item} dribo seeso.", f"{CAT[:-1]} {item}.", item):
        output = translate(text)
        rest = output.replace(item, "", 1)
        assert rest != output and not re.search(r"[^A-Za-z .]", rest), output
        assert ("cat" in output.lower()) == (text != item), output


@given(parts=st.lists(st.sampled_from([*ITEMS, "taco", "ga", "seeso.", "Godo"]), max_size=12))
def test_any_mix_of_items_arrives(translate, parts):
    output = translate(" ".join(parts))
    for item in sorted(set(parts) & set(ITEMS), key=len, reverse=True):
        assert output.count(item) == parts.count(item), output
        output = output.replace(item, " ")
    assert not re.search(r"[^A-Za-z .]", output)


def test_tags_enclose_the_translation_of_what_they_enclosed(models):
    [text] = onmt_admix.load(models / "phrases").translate(["Taco ga <b>dribo</b> seeso."])
    assert re.search(r"cat.*<b>(the )?bird</b>", text)


def test_capitals_come_back_as_capitals(translate):
    assert (
        translate(f"{CAT.upper()} www.example.org") == f"{translate(CAT).upper()} www.example.org"
    )


def test_a_line_without_an_end_is_translated_whole(translate):
    assert translate("taco ga dribo seeso " * 300).count("cat") > 30


def test_one_string_is_no_list(models):
    with pytest.raises(TypeError, match="list of strings"):
        onmt_admix.load(models / "neural").translate(CAT)
