# Paragraphs that a language model wrote for clean_print.py. No training corpus includes them.
- >-
  The harbor museum occupies a former rope works on the east quay. Its oldest room, finished in
  1784, is almost ninety meters long, because every strand had to be laid out at full length before
  it was twisted. Visitors enter through the tar house, where the smell has never quite left the
  beams. Along the north wall hang twenty-six half models of fishing boats, each carved by the
  builder who later raised the hull. A ledger in the last case records wages, storms and funerals in
  the same even hand, and it stops without explanation on 14 March 1902.
- >-
  Conservation of the painted ceiling began with a survey of every crack wider than 0.5 mm. The team
  mapped 1,268 of them, photographed each under raking light, and compared the results with glass
  negatives from 1931. Most had not grown. Those near the chimney, however, had doubled in length,
  and the plaster around them sounded hollow when tapped. Lime grout was injected through existing
  holes (never through the paint), and padded props held the surface for six weeks. The work cost
  $48,300, about 15% less than the estimate; the remainder paid for a new gutter.
- >-
  Mrs. Quilliam kept the village post office for forty-one years and threw nothing away. After her
  death, her nephew found seven trunks of undelivered parcels, expired ration books and jigsaw
  puzzles with exactly one piece missing. "She meant to sort it on a quiet day," he told the Gazette,
  "but there never was one." Volunteers have so far catalogued 3,907 items. Anyone who recognizes a
  name on the list may write to the archivist at 22 Foxglove Lane, or call on Wednesdays between
  10:30 and 16:00. Unclaimed objects will join the permanent exhibition in July.
- >-
  Le moulin de Vaubrèche tourna pour la dernière fois pendant l'hiver de 1956. La roue, prise par les
  glaces, se fendit en trois morceaux, et personne ne jugea utile de la réparer. Les bâtiments
  servirent ensuite de grange, puis d'atelier à un fabricant de jouets. Lorsque la commune les
  racheta, on découvrit sous le plancher une boîte en fer contenant 340 reçus, deux clés et le
  portrait d'une jeune femme inconnue. Ces objets sont aujourd'hui présentés au premier étage, à côté
  des meules, que les élèves du collège ont nettoyées eux-mêmes.
- >-
  Die Sammlung umfasst heute über 2400 Uhren, von denen etwa ein Drittel noch läuft. Jeden Montag
  zieht ein Mitarbeiter sie auf, wofür er ungefähr fünf Stunden benötigt. Das größte Stück stammt aus
  einem Kirchturm bei Lüneburg und wiegt 780 Kilogramm; das kleinste passt in einen Fingerring. Viele
  Gehäuse wurden während des Krieges in einem Salzbergwerk gelagert und blieben dort trocken. Seit
  1998 können Besucher in der Werkstatt zusehen, wie Zahnräder gefräst, Federn gehärtet und
  Zifferblätter mit großer Geduld neu bemalt werden.
- >-
  La biblioteca del antiguo hospital conserva 612 cuadernos escritos por sus boticarios. En ellos se
  anotaban las compras de cada mañana, el precio del azúcar y las recetas que habían dado buen
  resultado. Il quaderno più antico, rilegato in pergamena, fu portato da un medico di Genova nel
  1689 e contiene molti disegni di piante che oggi non crescono più nella regione. Una pequeña
  exposición muestra las páginas mejor conservadas, que se cambian cada tres meses para protegerlas
  de la luz. L'ingresso è gratuito il martedì e il giovedì.
