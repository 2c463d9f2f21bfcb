"""What differs between wikis: abbreviations, headings and template names.

Template names and headings are in lower case. English ones are recognised on every wiki, since
articles are often translated with their markup.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

from tamis.formats.wiki.marks import names, words


@dataclass(frozen=True)
class Language:
    code: str
    template: str = ""
    """The citation-needed template to paste."""
    tags: frozenset[str] = frozenset()
    """Its other names."""
    wrapping_tags: frozenset[str] = frozenset()
    """Citation-needed templates whose argument is the doubted text."""
    citations: frozenset[str] = frozenset()
    appendices: frozenset[str] = frozenset()
    """Headings of sections that hold no claims of the article's own."""
    media: frozenset[str] = frozenset()
    """Namespaces of files and categories."""
    prefixes: frozenset[str] = frozenset()
    """Abbreviations that lead into the next word. Lower-case ones match capitalised too."""
    number_prefixes: frozenset[str] = frozenset()
    """Abbreviations before a number, which are often ordinary words elsewhere."""
    suffixes: frozenset[str] = frozenset()
    """Abbreviations that end a sentence only when a starter follows."""
    ordinal: str = ""
    """A pattern for ordinals written with a full stop, which behave like suffixes."""
    starters: frozenset[str] = frozenset()
    """Words that are capitalised only at the start of a sentence."""


_ENGLISH = Language(
    "en",
    template="Citation needed",
    tags=names(
        """citation needed, cn, fact, citation-needed, citationneeded, cite needed, citeneeded,
        citation required, needs citation, need citation, source needed, reference needed,
        ref needed, uncited, unsourced-inline, medical citation needed, medcn, mcn,
        citation needed lead, cnl"""
    ),
    wrapping_tags=names("citation needed span, cn span, cn-span, cns, cnspan, reference necessary"),
    citations=names(
        """sfn, sfnp, sfnm, sfnmp, sfnlink, r, harv, harvcol, harvard citation, ref harvard,
        shortened footnote template, inflation-fn, inflation/fn"""
    ),
    appendices=names(
        """references, reference, notes, footnotes, endnotes, citations, explanatory notes,
        works cited, cited works, cited sources, general references, primary sources,
        secondary sources, bibliography, further reading, see also, external links, external link,
        related pages, other websites, gallery, discography, filmography, selected works,
        selected publications, selected bibliography, selected filmography, list of works"""
    ),
    media=names("file, image, category"),
    prefixes=words(
        """Mr Mrs Ms Messrs Mme Mlle Dr Drs Prof Rev Fr Hon Rt St Sts Ste Mt Mts Ft Gen Brig Maj Col
        Lt Lieut Bvt Capt Cpt Cmdr Cdr Adm Sgt Cpl Pvt Gov Sen Rep Pres Msgr Wm Chas Thos Geo Univ
        v vs cf e.g i.e viz approx esp incl lit transl trans abbr pl syn var subsp"""
    ),
    number_prefixes=words(
        """no nos nr vol vols p pp c ca fl b d r fig figs art ch chap sec op ed est para pt
        jan feb mar apr jun jul aug sep sept oct nov dec"""
    ),
    suffixes=words("Jr Sr Inc Ltd Co Corp Bros Ave Blvd Rd Dept Esq al ed eds sp spp Ph.D"),
    starters=words(
        """A About According After Afterwards All Also Although Among An Another Around As At
        Because Before Between Both But By Despite Due During Each Even Finally Following For From
        Further Furthermore He Her Here His However If In Instead It Its Later Like Many Meanwhile
        More Moreover Most Much Nevertheless Of On Once One Only Other Others Over Several She Since
        So Some Such That The Their Then There Therefore These They This Those Though Through Thus
        To Today Two Under Unlike Until Upon We What When Where Whereas While With Within Yet"""
    ),
)

_CATALAN = Language(
    "ca",
    template="Citació necessària",
    tags=names("cal citació, cita requerida, referència necessària"),
    wrapping_tags=names("citació necessària, cc, cn"),
    appendices=names(
        """referències, referència, notes, nota, notes al peu, cites, citacions, bibliografia,
        bibliografia complementària, bibliografia addicional, vegeu també, articles relacionats,
        enllaços externs, enllaç extern, lectures addicionals, per a més informació, galeria,
        galeria d'imatges, discografia, filmografia, obres destacades, obra publicada"""
    ),
    media=names("fitxer, imatge, categoria"),
    prefixes=words(
        """sr sra srs sres srta dr dra drs prof mn Mons Fr St Sta Gral Excm Excma Il·lm Hble
        av avda c pl pg ptge ctra rbla ex p.ex aprox cf vg v vs lit trad dir coord"""
    ),
    number_prefixes=words(
        """núm núms n no p pp pàg pàgs vol vols cap art fig s ss seg ca m r ed tel
        gen febr abr jul ag set oct nov des"""
    ),
    suffixes=words("Jr Inc Cia Ltd Co Bros al ed hab"),
    ordinal=r"\d+(?:r|n|t|è|é|a|er|on|rs|ns|ts|es)",
    starters=words(
        """A Així Això Al Als Altres Amb Aquest Aquesta Aquestes Aquests Ara Actualment Abans Com
        D Després Des Durant El Ell Ella Els En Encara Entre Era Es És Fins Finalment Fou Ha Hi L La
        Les Malgrat Mentre Molts Més No Per Però Posteriorment Quan S Se Segons Si També Tanmateix
        Tot Un Una Va Van"""
    ),
)

_BASQUE = Language(
    "eu",
    template="Erref behar",
    tags=names("erreferentzia behar, erreferentzia falta"),
    appendices=names(
        """erreferentziak, oharrak, oin-oharrak, bibliografia, ikus gainera, ikus ere,
        kanpo estekak, kanpo loturak, kanpo-estekak, kanpo-loturak, irakurgai gehiago, galeria,
        irudiak, irudi galeria, diskografia, filmografia"""
    ),
    media=names("fitxategi, irudi, kategoria"),
    prefixes=words("adib ik ikus Dk Dr dk Prof St Mr Mrs esk vs cf lit"),
    number_prefixes=words("or orr zk zenb lib kap art ca c tel"),
    suffixes=words("jn and etorb hirib k Jr Inc Co Bros al arg"),
    ordinal=r"\d{1,3}|\d{1,3}(?:\.\d{3})+|[IVXLC]+",
    starters=words(
        """Aldi Aldiz Azkenik Baina Bera Beraz Bere Bertan Beste Bestalde Egun Era Eta Ez Gainera
        Gaur Gero Geroago Hala Halaber Han Hara Haren Hark Hau Hauek Honek Honela Honen Hori Horiek
        Horrek Horrela Horren Horregatik Hura Izan Ondoren Ordea Orduan Urte"""
    ),
)

_ALBANIAN = Language(
    "sq",
    template="Cn",
    tags=names("citim i nevojshëm, citim i duhur, nevojitet citim, kërkohet citim, pa burim"),
    appendices=names(
        """referime, referimet, referenca, referencat, shënime, shënimet, bibliografia, bibliografi,
        shih edhe, shiko edhe, shih gjithashtu, shiko gjithashtu, lidhje të jashtme,
        lidhjet e jashtme, lexim i mëtejshëm, lexime të mëtejshme, burimi i të dhënave, galeria,
        galeri, diskografia, filmografia"""
    ),
    media=names("skeda, skedë, figura, kategoria, kategori"),
    prefixes=words(
        """p.sh psh d.m.th dmth z znj zj dr prof doc akad asoc ing av Sh St Mr rr bul shq ang angl
        lat gr greq it fr gjerm turq krhs vs përkth"""
    ),
    number_prefixes=words("nr f fq vëll shek sh v vj l rr kap fig art ca c tel"),
    suffixes=words("Kr Jr Inc Co Bros al bot mln mld Dh Gj Ll Nj Th Xh Zh"),
    ordinal=r"\d{1,2}",
    starters=words(
        """Ai Ajo Ata Ato Ashtu Deri Disa Duke Edhe Gjatë Gjithashtu Ishte Ka Kjo Kur Ky Këta Këto
        Kështu Me Megjithatë Më Nga Një Në Ndërsa Nuk Para Pas Por Për Që Si Sipas Sot Është"""
    ),
)

# Other wikis get their templates and appendices; a general splitter finds their sentences.
_OTHERS = (
    Language(
        "es",
        "Cita requerida",
        wrapping_tags=names("cita requerida, cr"),
        citations=names("harvnp"),
        appendices=names("referencias, notas, bibliografía, véase también, enlaces externos"),
        media=names("archivo, imagen, categoría"),
    ),
    Language(
        "fr",
        "Référence nécessaire",
        tags=names("référence souhaitée, refsou"),
        wrapping_tags=names("référence nécessaire, refnec"),
        appendices=names("références, bibliographie, voir aussi, annexes, liens externes"),
        media=names("fichier, catégorie"),
    ),
    Language(
        "it",
        "Senza fonte",
        wrapping_tags=names("senza fonte, citazione necessaria"),
        appendices=names("note, bibliografia, voci correlate, collegamenti esterni"),
        media=names("immagine, categoria"),
    ),
    Language(
        "pt",
        "Carece de fontes",
        appendices=names("referências, notas, bibliografia, ver também, ligações externas"),
        media=names("ficheiro, arquivo, imagem, categoria"),
    ),
    Language(
        "de",
        appendices=names("einzelnachweise, anmerkungen, literatur, siehe auch, weblinks"),
        media=names("datei, bild, kategorie"),
    ),
    Language("cs", "Doplňte zdroj"),
    Language("el", "Εκκρεμεί παραπομπή"),
    Language("fi", "Lähde"),
    Language("he", "דרוש מקור"),
    Language("ja", "要出典"),
    Language("pl", "Fakt"),
    Language("ro", "Necesită citare"),
    Language("ru", "Нет АИ", tags=names("нет источника")),
    Language("sv", "Källa behövs", tags=names("kb")),
)

_LANGUAGES = {row.code: row for row in (_ENGLISH, _CATALAN, _BASQUE, _ALBANIAN, *_OTHERS)}

LAST_APPENDICES = names("sources, source, fonts, iturriak, burime, burimet, literatura")
"""Appendices as main headings, but subjects ("Sources" of a river) elsewhere."""


@lru_cache(maxsize=64)
def language_of(code: str) -> Language:
    code = code.lower().replace("_", "-").partition("-")[0]
    own = _LANGUAGES.get(code, Language(code))
    return replace(
        own,
        tags=own.tags | names(own.template.lower()) | _ENGLISH.tags,
        wrapping_tags=own.wrapping_tags | _ENGLISH.wrapping_tags,
        citations=own.citations | _ENGLISH.citations,
        appendices=own.appendices | _ENGLISH.appendices,
        media=own.media | _ENGLISH.media,
    )
