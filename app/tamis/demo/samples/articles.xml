<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11" xml:lang="en">
<!-- A model-written sample. Every place, person and source is invented. -->
<page>
<title>Lake Orvenne</title>
<ns>0</ns>
<revision><id>1</id><text>'''Lake Orvenne''' is a freshwater lake in the Tessary highlands. It lies between two wooded ridges. The town of Marlow Fen stands on its southern shore.

== Geography ==
The lake covers 41 square kilometres and reaches a depth of 112 metres.&lt;ref&gt;Invented source 1.&lt;/ref&gt; It is fed by several small streams. Its level has fallen by two metres since 1980. A footpath runs along the western side.

== Wildlife ==
A survey in 2009 counted 23 species of fish.&lt;ref&gt;Invented source 2.&lt;/ref&gt; Reeds grow in the shallow bays. The lake is said to hold the largest trout in the country. Otter numbers doubled between 1995 and 2015.&lt;ref&gt;Invented source 3.&lt;/ref&gt; Many birds visit in winter.

== Pollution ==
A tannery released chromium into the lake until 1974.&lt;ref&gt;Invented source 4.&lt;/ref&gt; Local doctors have blamed the water for a rise in kidney disease. The clean-up cost 18 million crowns.&lt;ref&gt;Invented source 5.&lt;/ref&gt; Swimming is popular in summer.</text></revision>
</page>
<page>
<title>Ilse Varnhagel</title>
<ns>0</ns>
<revision><id>2</id><text>'''Ilse Varnhagel''' was a Tessarian engineer. She is known for her bridges. She also taught and wrote.

== Early life ==
Varnhagel was born in Marlow Fen on 3 March 1881.&lt;ref&gt;Invented source 6.&lt;/ref&gt; She grew up near the river. Her father lost the family's fortune at cards. In 1903 she became the first woman to graduate from the Polytechnic.&lt;ref&gt;Invented source 7.&lt;/ref&gt;

== Career ==
She designed 34 bridges between 1908 and 1939.&lt;ref&gt;Invented source 8.&lt;/ref&gt; Most of them are made of stone. A rival accused her of copying his drawings. She called the Corrow viaduct "the only thing I got right".&lt;ref&gt;Invented source 9.&lt;/ref&gt; Her later work is plainer in style.

== Legacy ==
Many historians regard her as the finest engineer of her century.{{Citation needed}} A street in her home town bears her name. Her notebooks sold for 240,000 crowns in 1998.&lt;ref&gt;Invented source 10.&lt;/ref&gt;</text></revision>
</page>
<page>
<title>Corrow Railway</title>
<ns>0</ns>
<revision><id>3</id><text>The '''Corrow Railway''' is a narrow-gauge line in Tessary. It links the coast with the highlands. Trains carry both passengers and goods.

== History ==
Construction began in 1911 and employed 2,600 workers.&lt;ref&gt;Invented source 11.&lt;/ref&gt; The route follows the valley. At least ninety men died while digging the summit tunnel. The line was nationalised in 1948.&lt;ref&gt;Invented source 12.&lt;/ref&gt; Diesel engines later replaced steam.

== Services ==
The railway carried 1.2 million passengers in 2019.&lt;ref&gt;Invented source 13.&lt;/ref&gt; Each train has a dining car. It is the most punctual railway in the region. The stations are painted green and white.

== Accident ==
A derailment in 1963 killed eleven people.&lt;ref&gt;Invented source 14.&lt;/ref&gt; The company is believed to have hidden an earlier warning about the track. An inquiry blamed a worn rail.&lt;ref&gt;Invented source 15.&lt;/ref&gt; A small memorial stands beside the line.</text></revision>
</page>
<page>
<title>Hallowick cheese</title>
<ns>0</ns>
<revision><id>4</id><text>'''Hallowick''' is a hard cheese made from sheep's milk. It has a pale rind and a crumbly texture. It is named after a village.

== Production ==
Fourteen dairies produced 860 tonnes in 2021.&lt;ref&gt;Invented source 16.&lt;/ref&gt; The curd is pressed into round moulds. The wheels are then stored in cellars. Exports have tripled in the past ten years.

== History ==
The cheese is first mentioned in a tax roll of 1342.&lt;ref&gt;Invented source 17.&lt;/ref&gt; According to legend, a queen paid her army with it. Its name has been protected by law since 1996.&lt;ref&gt;Invented source 18.&lt;/ref&gt;

== Use ==
Hallowick is often grated over soup. It is also eaten with pears. Studies show that eating it daily lowers blood pressure. One critic described it as "salt with ambitions".&lt;ref&gt;Invented source 19.&lt;/ref&gt;</text></revision>
</page>
<page>
<title>Marlow Fen</title>
<ns>0</ns>
<revision><id>5</id><text>'''Marlow Fen''' is a market town in Tessary. It is built around a square. The old quarter has narrow streets.

== Population ==
The census of 2020 recorded 18,450 residents.&lt;ref&gt;Invented source 20.&lt;/ref&gt; Nearly a third of them are over sixty-five. Most houses have gardens. Unemployment stood at 4.1 per cent in 2022.&lt;ref&gt;Invented source 21.&lt;/ref&gt;

== Politics ==
The town is run by an elected council. A former mayor took bribes from a builder. Turnout at the 2018 election was 61 per cent.&lt;ref&gt;Invented source 22.&lt;/ref&gt; The council meets in the old corn hall.

== Culture ==
A lantern festival is held each autumn. It draws more than 50,000 visitors. The theatre opened in 1887 and seats 420.&lt;ref&gt;Invented source 23.&lt;/ref&gt; The town also has a library and a museum.</text></revision>
</page>
</mediawiki>
