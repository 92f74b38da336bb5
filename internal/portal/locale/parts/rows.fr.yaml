
# Lignes enregistrées
rows: Lignes enregistrées
rows.one: Une ligne enregistrée
rows.see: Voir les lignes enregistrées
rows.values: Valeurs
rows.search: Recherche
rows.searched: "La recherche porte sur\_: {{.A}}."
rows.search_all: Chercher dans toutes les périodes
rows.period: Période
rows.all_periods: Toutes les périodes
rows.filters: Trier et filtrer
rows.order: Ordre
rows.sort: Trier par
rows.unsorted: L’ordre habituel
rows.ascending: "{{.A}}, ordre croissant"
rows.descending: "{{.A}}, ordre décroissant"
rows.any: Peu importe
rows.true: Oui
rows.false: Non
rows.test.is: Vaut
rows.test.has: Contient
rows.test.from: De
rows.test.to: À
rows.test.empty: Rempli ou vide
rows.empty.true: Vide
rows.empty.not_true: Rempli
rows.chip.is: "{{.A}}\_: {{.B}}"
rows.chip.has: "{{.A}} contient «\_{{.B}}\_»"
rows.chip.from: "{{.A}} ≥ {{.B}}"
rows.chip.to: "{{.A}} ≤ {{.B}}"
rows.chip.empty: "{{.A}}\_: {{.B}}"
rows.remove: "Retirer ce filtre\_: {{.A}}"
rows.bad_filter: "«\_{{.A}}\_» ne peut pas être lu comme {{.B}}."
rows.apply: Appliquer
rows.clear: Afficher toutes les lignes
rows.more_than: Plus de {{.A}} lignes
rows.several_pages: Plusieurs pages de lignes
rows.download: "Télécharger\_:"
rows.replaces: Un téléchargement ne contient que les lignes trouvées. Le renvoyer supprimerait les autres.
rows.spares: Un téléchargement ne contient que les lignes qu’un fichier remplacerait.
rows.none: Il n’y a pas encore de lignes.
rows.none_in: Il n’y a pas encore de lignes pour {{.A}}.
rows.none_found: Aucune ligne n’a été trouvée.
rows.past_end: Il n’y a rien de plus.
rows.pages: Pages
rows.first: Première page
error.no_rows_workbook: Un classeur ne peut pas contenir exactement ces lignes, ou elles sont trop nombreuses. Téléchargez-les en CSV.

trail: Historique de cette ligne
trail.insert: Ajoutée par {{.A}}
trail.update: Modifiée par {{.A}}
trail.delete: Supprimée par {{.A}}
trail.elsewhere.insert: Ajoutée en dehors du portail
trail.elsewhere.update: Modifiée en dehors du portail
trail.elsewhere.delete: Supprimée en dehors du portail
trail.unknown: Le portail ne sait ni quand, ni par qui.
trail.way.file: dans un fichier
trail.way.form: dans un formulaire
trail.way.api: par un programme
trail.row: ligne {{.A}}
trail.from: de
trail.to: à
trail.none: Le portail n’a enregistré aucune modification de cette ligne.
trail.predates: La ligne existait déjà. Le portail ne sait pas qui l’a ajoutée.
trail.by_values: "Ces lignes n’ont pas de clé\_: voici ce qui est arrivé à toute ligne ayant les mêmes valeurs."
trail.newer: Plus récent
trail.older: Plus ancien
