
# Reports
reports: Rapports
reports.own: Les chiffres proviennent des lignes de votre organisation.
reports.all: Les chiffres proviennent des lignes de toutes les organisations.
reports.saved: Enregistrés depuis Explorer
reports.saved_by: Enregistré par {{.A}}
reports.gone: Il utilise un élément que le portail n’a plus.
reports.explore: Choisissez dans des menus quoi compter et comment le regrouper. Vous pourrez partager le résultat ou l’enregistrer ici.
report: Rapport
report.org: Organisation
report.unit.day: "{{.A}} (jour)"
report.unit.month: "{{.A}} (mois)"
report.unit.year: "{{.A}} (année)"
report.rows: Lignes
report.count: "{{.A}}, valeurs renseignées"
report.sum: "{{.A}}, total"
report.avg: "{{.A}}, moyenne"
report.min: "{{.A}}, minimum"
report.max: "{{.A}}, maximum"
report.ratio: "{{.A}} ÷ {{.B}}"
report.by: "{{.A}}, par {{.B}}"
report.total: Total
report.overall: Ensemble
report.none: (aucune valeur)
report.true: Oui
report.false: Non
report.gap: pas de chiffre
report.gaps: Un tiret indique l’absence de chiffre. Ce n’est pas un zéro.
report.month: "{{.A}} {{.B}}"
report.large: "{{.A}}\_k {{.A}}\_M {{.A}}\_Md {{.A}}\_Bn"
report.filters: Filtres
report.any: Tout
report.show: Afficher
report.clear: Effacer les filtres
report.approved: Données approuvées seulement
report.empty: "Aucune ligne ne correspond\_: il n’y a donc pas de chiffres."
report.table: Chiffres
report.chart: "Graphique\_: {{.A}}. Ses chiffres sont dans le tableau."
report.others: Autres
report.largest: Le graphique montre les {{.A}} valeurs les plus grandes sur {{.B}}. Le tableau les donne toutes.
report.latest: Le graphique montre les {{.A}} dernières valeurs sur {{.B}}. Le tableau les donne toutes.
report.cut: Voici les {{.A}} premières lignes sur {{.B}}.
report.uncut: Afficher toutes les lignes
report.coverage.submitted:
  one: "{{.A}} organisation sur {{.B}} a soumis ses données"
  other: "{{.A}} organisations sur {{.B}} ont soumis leurs données"
report.coverage.approved:
  one: "{{.A}} est approuvée"
  other: "{{.A}} sont approuvées"
report.coverage.rows:
  one: "{{.A}} organisation sur {{.B}} a des lignes"
  other: "{{.A}} organisations sur {{.B}} ont des lignes"
report.one.open: données pas encore soumises
report.one.submitted: données soumises, pas encore approuvées
report.one.approved: données approuvées
report.as_of: Calculé le
report.scanned: Les modifications faites hors du portail sont comptées jusqu’au
report.outdated: Des lignes ont pu être modifiées hors du portail depuis le calcul de ces chiffres. Ils vont être recalculés. Revenez dans une minute.
report.refresh: Recalculer
report.refreshed: Les chiffres ont été recalculés.
report.refreshing: Les chiffres sont en cours de calcul. Revenez dans une minute.
report.print: Imprimer
report.download: Télécharger
report.explore: Modifier dans Explorer
report.delete: Supprimer ce rapport
report.delete.sure: Il disparaîtra aussi pour vos collègues. Aucune ligne n’est supprimée.
report.delete.yes: Oui, le supprimer
report.deleted: Le rapport est supprimé.
report.saved: Le rapport est enregistré.
explore: Explorer
explore.by: Regrouper par
explore.then: Puis par
explore.measure: Chiffre
explore.also: Et
explore.nothing: —
explore.ratio: Diviser aussi le premier chiffre par le deuxième
explore.chart: Graphique
explore.chart.line: Courbes
explore.chart.bar: Barres
explore.chart.stacked: Barres empilées
explore.chart.none: Pas de graphique
explore.keep: Garder ou partager
explore.share: Pour partager cette vue, envoyez l’adresse de cette page. Chacun y voit les chiffres auxquels il a accès.
explore.title: Titre
explore.save: Enregistrer comme rapport
explore.seen.org: Les membres de votre organisation le verront dans Rapports.
explore.seen.reviewers: Les personnes qui vérifient les données le verront dans Rapports.
error.computing: Les chiffres sont en cours de calcul. Cela prend un moment la première fois, et après une modification importante.
error.too_many_groups: Le résultat aurait plus de {{.A}} lignes. Regroupez par un champ qui a moins de valeurs, ou ajoutez un filtre.
error.too_slow: Ce calcul dure plus longtemps que le portail ne le permet. Ajoutez un filtre, par exemple une période ou une organisation.
error.exploring: D’autres calculs sont en cours. Réessayez dans un moment.
error.bad_filter: Un filtre a une valeur que son champ ne peut pas prendre.
error.report_title: Donnez au rapport un titre de {{.A}} caractères au plus.
error.report_title_taken: Un autre rapport porte ce titre. Choisissez-en un autre.
error.reports_full: Il y a déjà {{.A}} rapports enregistrés. Supprimez-en un d’abord.
explore.dataset: Jeu de données
