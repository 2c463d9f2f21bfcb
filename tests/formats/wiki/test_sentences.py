"""In each case, " | " stands where a sentence ends."""

import pytest

from tamis.formats.wiki.languages import language_of
from tamis.formats.wiki.prose import paragraphs

CASES = {
    "en": [
        "Dr. Roe met Brig. Gen. J. E. Doe in St. Louis. | They left at 5 p.m. | It was No. 3.",
        "The U.S. Senate met in the U.S. | The vote was no. | Roe v. Wade came later.",
        "It ended World War I. | Germany had lost it. | He served Charles I. | He died c. 1650.",
        "It has cod, eel, etc. | Fish (e.g. Salmo) weigh 2.5 kg. | 30 of them are rare.",
        'He said, "Go home. Stay there." | Nobody went there. | Was it wise? | It was not!',
        "It is old (see p. 3. It has maps). | Acme Inc. Europe sold it. | eBay bought it all.",
        "They read ''What is Property?'' Proudhon wrote. | It stars [[Wham! Live]] again.",
        "He called it 'old. Very old.' | It is 5 m. | Water is at 4 °C. | Ice floats on it.",
    ],
    "ca": [
        "Viu a l'av. Diagonal, núm. 5, amb el Sr. Puig. | La Dra. Roca hi va al s. XX.",
        "Fou fundada el 218 a.C. | Els romans, p. ex. Escipió, hi eren. | Vegeu la pàg. 3.",
        "Jugà a la 3a. Divisió el 1990. | Quedà en 2n. | Després ho va deixar.",
        "Hi ha pins, roures, etc. | Això ho diu l'Excm. Ajuntament. | No en té cap. | Pau ho sap.",
        "Va dir: «Veniu. Sou a casa». | L'obra és de J. V. Foix. | Té 40.000 habitants ara.",
    ],
    "eu": [
        "1990. urtean jaio zen. | XX. mendean II. Mundu Gerra izan zen. | 3. Armada etorri zen.",
        "K.a. 300. urtean sortu zen. | Hiri asko daude, adib. Bilbo eta Iruñea.",
        "Sagarrak, udareak, etab. | Gero Karlos V.a etorri zen. | Ikus 25. or. eta 3. zk. ere.",
        "Erregea zen Antso III. | Ondoren semea etorri zen. | Guztira ziren 1990. | Jon joan zen.",
    ],
    "sq": [
        "Ka qytete, p.sh. Tirana dhe Durrësi. | Ka male, p. sh. Korabi, d.m.th. Mali i Madh.",
        "U ndërtua në shek. XIX. | Prof. Dr. Çabej dhe z. Hoxha banonin në rr. Kavaja, nr. 5.",
        "U themelua më 627 p.e.s. | Ai ka ullinj, fiq etj. | Shkroi për të Gj. Fishta.",
        "U shpall më 28. 11. 1912 në Vlorë. | Ishte kongresi i 2-të. | Shih vëll. II, f. 30.",
    ],
    "de": ["Er kam am 3. Oktober nach Bonn. | Dort traf er Dr. Weber."],
    "ja": ["川は東に流れる。 | 水は冷たい。"],
}


@pytest.mark.parametrize(
    ("language", "case"), [(code, case) for code, cases in CASES.items() for case in cases]
)
def test_sentences_end_where_a_reader_ends_them(language, case):
    [paragraph] = paragraphs(case.replace(" | ", " "), language_of(language))
    expected = case.translate(dict.fromkeys(b"[]")).replace("''", "").split(" | ")
    assert [sentence.text for sentence in paragraph.sentences] == expected
