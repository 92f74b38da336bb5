# {{.A}}, {{.B}} and {{.C}} are the arguments, and the plural form goes by the first.
# Within double quotes, \_ is a no-break space.
months: janvier février mars avril mai juin juillet août septembre octobre novembre décembre
date: "{{.A}} {{.B}} {{.C}}" # day, month, year
size: "{{.A}}\_{{.B}}o" # number, prefix such as k or M
browser_locale: fr # in which browsers show local times
portal: Portail de données
and: et
colon: "{{.A}}\_: {{.B}}"
empty: "(vide)"
row: Ligne {{.A}}
skip: Aller au contenu
menu: Menu principal
language: Français

signin: Connexion
signin.intro: Utilisez le compte qui vous a été remis pour votre organisation.
signin.name: Identifiant
signin.password: Mot de passe
signin.button: Se connecter
signin.forgot: "Mot de passe oublié\_? Demandez à l’administrateur du portail un lien pour en choisir un nouveau."
signin.wrong: L’identifiant ou le mot de passe est incorrect.
signin.locked: "Il y a eu trop de tentatives. Attendez 15\_minutes, puis réessayez."
signin.interrupted: "Votre session était terminée\_: votre dernière action n’a pas été effectuée. Reconnectez-vous pour revenir là où vous étiez."
signin.resumed: "Votre session était terminée\_: votre dernière action n’a pas été effectuée."
signin.unsaved: "Votre session était terminée\_: rien n’est encore enregistré. Relisez cette page, puis appuyez de nouveau sur le bouton."
signout: Se déconnecter
password: Changer de mot de passe
password.current: Mot de passe actuel
password.new: Nouveau mot de passe
password.again: Confirmez le nouveau mot de passe
password.save: Enregistrer le mot de passe
password.short: "Utilisez au moins 8\_caractères."
password.mismatch: Les deux nouveaux mots de passe sont différents.
password.wrong: Le mot de passe actuel est incorrect.
password.changed: Votre mot de passe est modifié, et vos autres sessions sont fermées.
reset: Choisissez un mot de passe
reset.intro: Votre identifiant est {{.A}}.

datasets: Mes collectes
datasets.intro: Choisissez ce que vous voulez transmettre. Chaque fichier est vérifié, et vous voyez ce qu’il changerait avant tout enregistrement.
datasets.none: Aucune collecte n’est encore ouverte à votre organisation.
template.xlsx: Modèle Excel
template.csv: Modèle CSV
fields: Ce que doit contenir le fichier
fields.intro: Une ligne d’en-têtes, avec les colonnes dans n’importe quel ordre.
fields.key: "Une ligne remplace celle déjà transmise qui a les mêmes valeurs pour\_: {{.A}}."
fields.column: Colonne
fields.content: Contenu
fields.need: Saisie
fields.aliases: ou {{.A}}
fields.required: Obligatoire
fields.optional: Facultative

kind.code: un code de la liste de référence
kind.integer: un nombre entier
kind.small_integer: "un nombre entier, jusqu’à 32\_767"
kind.number: un nombre
kind.bounded_number: un nombre inférieur à {{.A}}
kind.date: une date, par exemple {{.A}}
kind.datetime: une date et une heure, par exemple {{.A}} 14:30
date.example: 31/12/2025 # where nothing has said in which order a column is read
kind.time: une heure, par exemple 14:30
kind.boolean: true (vrai) ou false (faux)
kind.text: du texte
kind.short_text:
  one: un texte de {{.A}} caractère
  other: un texte de {{.A}} caractères au plus
kind.other: une valeur au format convenu
rule: La valeur doit être {{.A}}.
rule.>: supérieure à {{.A}}
rule.>=: supérieure ou égale à {{.A}}
rule.<: inférieure à {{.A}}
rule.<=: inférieure ou égale à {{.A}}
rule.choice: "l’une des suivantes\_: {{.A}}"

steps: Étapes
step.send: Envoi
step.check: Vérification
step.confirm: Validation
step.receipt: Reçu
send: Envoyer un fichier
send.choose: Déposez votre fichier ici
send.browse: Choisir un fichier
send.formats: Excel (.xlsx) ou CSV, jusqu’à {{.A}}. Si la connexion est lente, zippez d’abord le fichier CSV.
send.replaces: "Le fichier remplace ce que votre organisation a transmis\_: les lignes qui n’y figurent pas sont supprimées."
send.replaces_all: "Cette collecte est partagée, et le fichier remplace ce que toutes les organisations ont transmis\_: les lignes qui n’y figurent pas sont supprimées, d’où qu’elles viennent."
send.sending: "Envoi en cours\_; laissez cette page ouverte."
send.button: Envoyer et vérifier
send.safe: Rien n’est enregistré avant votre validation.
send.another: Envoyer un autre fichier
send.corrected: Envoyer un fichier corrigé
progress.queued: En attente de son tour
progress.checking: Vérification de chaque ligne
progress.loading: Enregistrement des lignes
progress.wait: Un instant…
progress.leave: Vous pouvez fermer cette page. Le traitement continue, et le résultat sera dans votre historique.
cancel: Annuler cet envoi
restart: Annuler toutes mes réponses
cancelled: Cet envoi a été annulé
failed: Ce fichier n’est pas utilisable en l’état
nothing_saved: Aucune de ses lignes n’a été enregistrée.
expired: Le fichier est ancien, et a été supprimé.

state.queued: En attente
state.checking: Vérification
state.ready: À valider
state.to_fix: Lignes à corriger
state.asks: Réponse attendue
state.loading: Enregistrement
state.done: Transmis
state.partly: Transmis en partie
state.failed: Refusé
state.closed: Fermé
state.cancelled: Annulé
count.rows:
  one: "{{.A}} ligne"
  other: "{{.A}} lignes"
count.new:
  one: "{{.A}}\_nouvelle"
  other: "{{.A}}\_nouvelles"
count.changed:
  one: "{{.A}}\_modifiée"
  other: "{{.A}}\_modifiées"
count.deleted:
  one: "{{.A}}\_supprimée"
  other: "{{.A}}\_supprimées"
count.to_fix: "{{.A}}\_à\_corriger"
tile.new:
  one: Nouvelle
  other: Nouvelles
tile.changed:
  one: Modifiée
  other: Modifiées
tile.unchanged:
  one: Inchangée
  other: Inchangées
tile.deleted:
  one: Supprimée
  other: Supprimées
tile.to_fix: À corriger
left_out:
  one: "Cette colonne n’est pas utilisée\_: {{.B}}"
  other: "Ces colonnes ne sont pas utilisées\_: {{.B}}"

preview.clean: Tout le fichier a été vérifié, et rien n’est encore enregistré. Voici ce que ferait la validation.
preview.mixed: Rien n’est encore enregistré. Corrigez d’abord les lignes en erreur, ou enregistrez maintenant les lignes correctes, et les autres plus tard.
preview.bad: Rien n’a été enregistré. Il faut d’abord corriger les lignes en erreur.
preview.shared: Cette collecte est partagée. Les lignes supprimées peuvent être celles d’autres organisations.
upload.file: Télécharger le fichier envoyé
upload.closed: Ce fichier ne peut plus être enregistré
upload.other_preview: Votre validation n’a pas été prise en compte, car cet envoi a changé depuis l’ouverture de sa page. Voici où il en est.
problem.closed: Cette collecte n’est plus ouverte à votre organisation. Adressez-vous à l’administrateur du portail.
overtaken: Rien n’a été enregistré
overtaken.intro: Quelque chose a changé depuis l’aperçu, et l’enregistrement n’aurait pas fait ce qu’il montrait.
overtaken.rejects: Les lignes à corriger ne sont plus les mêmes.
overtaken.again: Regardez le nouvel aperçu ci-dessous, et validez de nouveau s’il convient.
overtaken.meanwhile: Entre-temps
overtaken.insert: Ajoutée par {{.A}}
overtaken.update: Modifiée par {{.A}}
overtaken.delete: Supprimée par {{.A}}
overtaken.elsewhere: auteur inconnu du portail
overtaken.more: D’autres lignes encore ont changé.
events: Qui a fait quoi
deed.sent: Envoyé par {{.A}}
deed.answered: Complété par {{.A}}
deed.confirmed: Validé par {{.A}}
deed.not_saved: Non enregistré
deed.cancelled: Annulé par {{.A}}
confirm: Valider et enregistrer
confirm.good:
  one: Enregistrer seulement la ligne correcte
  other: Enregistrer seulement les {{.A}} lignes correctes
changes: Modifications
changes.previewed: Voici tout ce que ferait la validation. Rien n’est encore enregistré.
changes.made: Voici tout ce que le fichier a modifié.
changes.insert: Nouvelles lignes
changes.update: Lignes modifiées
changes.delete: Lignes supprimées
changes.none: Il n’y a aucune ligne de ce type.
changes.all: Voir les {{.A}} lignes
changes.related:
  one: Avec elles, {{.A}} ligne qui en dépend est supprimée ou modifiée.
  other: Avec elles, {{.A}} lignes qui en dépendent sont supprimées ou modifiées.
changes.parents:
  one: "{{.B}}\_: {{.A}} nouveau code pour la liste de référence ({{.C}})."
  other: "{{.B}}\_: {{.A}} nouveaux codes pour la liste de référence ({{.C}})."
changes.unsure: "{{.A}}\_: la base de données peut compléter ou ajuster ces valeurs en les enregistrant. Elles peuvent donc différer de celles affichées."
changes.download: Tout télécharger
changes.csv: en CSV
changes.file: "{{.A}} - modifications"
changes.action: Modification
changes.before: "{{.A}}, avant"
change.insert: Nouvelle
change.update: Modifiée
change.delete: Supprimée
page: Page
page.of: sur {{.A}}
page.previous: Précédente
page.next: Suivante
changes.legend: Les anciennes valeurs sont barrées.
changes.row: Ligne
receipt.done: Votre fichier est transmis
receipt.partly: Les lignes correctes sont transmises
receipt.reference: Référence
receipt.confirmed: Validé par
receipt.saved: Enregistré le
receipt.file: Dans le fichier
receipt.print: Imprimer le reçu

rejects: Lignes à corriger
rejects.intro: Les numéros de ligne sont ceux qu’affiche Excel. Le fichier à télécharger ne contient que ces lignes, chacune avec son motif.
rejects.first: Enregistrez les lignes correctes avant de le renvoyer.
rejects.left: "Ces lignes n’ont pas été enregistrées\_: il reste à les corriger et à les envoyer."
rejects.download:
  one: Télécharger cette ligne
  other: Télécharger ces {{.A}} lignes
rejects.csv: en CSV
rejects.more:
  one: et {{.A}} autre
  other: et {{.A}} autres
rejects.file: "{{.A}} - à corriger"
rejects.reason: Ligne {{.A}}. {{.B}}
rejects.heading: Problème à corriger # never change it: it marks rows to fix, and a letter beyond ASCII shows their encoding
rejects.unused: non utilisée
problem.required: Une valeur est obligatoire.
problem.same_way: Écrivez les décimales comme dans {{.A}} dans toute la colonne.
problem.too_large: Ce nombre est trop grand.
problem.rounding: Ce nombre a plus de décimales qu’on ne peut en enregistrer. Arrondissez-le.
problem.lost_digits: Le tableur a coupé la fin de ce long numéro. Mettez la colonne au format texte, puis saisissez-le de nouveau.
problem.mixed_encodings: Les lettres accentuées de cette ligne ne sont pas écrites comme dans le reste du fichier, par exemple après un collage depuis un autre fichier. Saisissez-les de nouveau, puis enregistrez le fichier comme classeur Excel (.xlsx) ou en CSV UTF-8.
problem.rule: Une règle de la collecte n’est pas respectée. Si vous ne voyez pas laquelle, contactez l’administrateur du portail.
problem.unknown_code: Ce code n’est pas dans la liste de référence.
problem.stray_space: Tel qu’il est écrit, ce code n’est pas dans la liste de référence. Retirez l’espace qui le précède ou le suit.
problem.several_parents: Ce code désigne plusieurs entrées de la liste de référence. Signalez-le à l’administrateur du portail.
problem.repeated_key: Ces valeurs figurent sur plusieurs lignes du fichier. Ne gardez que la bonne ligne.
problem.taken: Cette valeur ne peut pas servir deux fois.
problem.no_stored_row: Aucune ligne déjà transmise ne correspond, et cette collecte n’accepte que des corrections.
problem.malformed: Les cellules de la ligne ne correspondent pas aux en-têtes. Cherchez un séparateur ou un guillemet en trop, ou un total.
problem.spoiled_cell: Une cellule affiche une erreur, ou contient une formule sans résultat.
problem.missing_column: Cette colonne manque dans le fichier.
problem.empty: Le fichier ne contient aucune ligne.
problem.unknown_header: La première ligne doit contenir les en-têtes des colonnes, comme dans le modèle.
problem.open_quote: Un guillemet est ouvert et n’est jamais refermé.
problem.unclear_header: On ne sait pas quelle ligne contient les en-têtes. Supprimez ce qui se trouve au-dessus, et ne gardez qu’un tableau dans le fichier.
problem.header_rows: Les en-têtes occupent plusieurs lignes. Écrivez-les sur une seule ligne, comme dans le modèle.
problem.label_rows: Cette ligne semble contenir des libellés ou des unités. Supprimez-la, pour que les données commencent juste sous les en-têtes. Si ce sont des données, corrigez ses nombres et ses dates.
problem.footer: Le tableau semble se terminer par un total ou une note. Supprimez cette ligne et les suivantes. Si ce sont des données, complétez-la ou placez-la plus haut.
problem.only_key: Le fichier ne contient que les colonnes qui identifient une ligne. Donnez aux autres les en-têtes du modèle.
problem.strict: Cette collecte n’accepte qu’un tableau simple. Retirez les titres, les notes, les lignes répétées et les colonnes en trop, comme dans le modèle.
problem.oversized_cell: Le classeur contient trop de texte dans ses cellules, ou trop de cellules fusionnées. Raccourcissez les textes les plus longs, ou enregistrez-le en CSV UTF-8.
problem.variant_field: Une colonne est du type Parquet VARIANT. Enregistrez-la en JSON ou en texte.
problem.unreadable: Le fichier est illisible. Ouvrez-le dans Excel, enregistrez-le comme classeur Excel (.xlsx) ou en CSV UTF-8, puis renvoyez-le.
problem.several_files: Le fichier contient plusieurs fichiers ou tableaux. Envoyez-les un par un.
problem.sent_before: Votre organisation a déjà transmis ce même fichier. L’enregistrer à nouveau compterait ses lignes deux fois.
problem.part_of_file: Cette collecte demande à chaque fois le fichier entier, et pas seulement les lignes corrigées.
problem.deletes_too_many: Il manque tant de lignes déjà transmises que le fichier semble incomplet. S’il est juste, contactez l’administrateur du portail.
problem.too_many_bad_rows: Il y a tant de lignes à corriger que la vérification s’est arrêtée.
problem.too_many_rows: Le fichier contient plus que le portail n’en accepte à la fois. Coupez-le avant cette ligne.
problem.long_row: Cette ligne est trop longue. Cherchez un guillemet qui n’est pas refermé.
problem.storage: Le portail n’a pas pu joindre l’espace où il garde les fichiers. Le vôtre n’est pas en cause. Renvoyez-le plus tard, ou prévenez l’administrateur du portail.
problem.internal: Un problème est survenu de notre côté. Renvoyez le fichier plus tard, ou prévenez l’administrateur du portail.

question: Une question sur votre fichier
question.button: Poursuivre la vérification
question.date_order: "La colonne «\_{{.C}}\_» contient la date {{.B}}, et le fichier ne permet pas de la lire à coup sûr. De quel jour s’agit-il\_?"
question.decimal: "La colonne «\_{{.C}}\_» contient le nombre {{.B}}, et le fichier ne permet pas de le lire à coup sûr. Que vaut-il\_?"
question.conflict: "La colonne «\_{{.A}}\_» est écrite de deux façons, comme dans {{.B}} et dans {{.C}}. Laquelle est la bonne\_? Les lignes écrites de l’autre façon seront à corriger."
question.percent: "La colonne «\_{{.C}}\_» contient le pourcentage {{.B}}. Comment faut-il enregistrer les pourcentages\_?"
question.encoding: "Le fichier n’indique pas comment ses lettres accentuées sont écrites. Laquelle de ces lectures est la bonne\_?"
question.sheet: "Le classeur contient plusieurs feuilles. Laquelle voulez-vous transmettre\_?"
question.delimiter: "Qu’est-ce qui sépare les colonnes de ce fichier\_?"
question.columns: "Nous ne reconnaissons pas ces colonnes de votre fichier. Que contient chacune\_?"
question.lacking: "Obligatoire, et pas encore trouvé\_: {{.A}}"
question.clash: "Les colonnes {{.A}} sont chacune prises pour «\_{{.B}}\_», et une seule peut l’être. Choisissez laquelle."
question.header_row: "Quelle ligne contient les en-têtes des colonnes\_? Les lignes au-dessus seront ignorées."
question.label_rows:
  one: "Cette ligne, juste sous les en-têtes, ressemble à des libellés ou des unités. Fait-elle partie des données\_?"
  other: "Ces lignes, juste sous les en-têtes, ressemblent à des libellés ou des unités. Font-elles partie des données\_?"
question.footer:
  one: "La dernière ligne ressemble à un total ou une note. Fait-elle partie des données\_?"
  other: "Les dernières lignes ressemblent à un total ou des notes. Font-elles partie des données\_?"
quoted: "«\_{{.A}}\_»"
column: Colonne {{.A}}
choice.dmy: "{{.A}} (le jour d’abord)"
choice.mdy: "{{.A}} (le mois d’abord)"
choice.ymd: "{{.A}} (l’année d’abord)"
choice.decimals: "{{.A}} est compris entre {{.B}} et {{.C}} (ce sont des décimales)"
choice.thousands: "{{.A}} vaut {{.B}} (ce sont des milliers)"
choice.fraction: "En fractions\_: {{.A}}"
choice.number: "Tels qu’ils sont écrits\_: {{.A}}"
choice.windows-1252: "{{.A}} (Windows, le plus courant)"
choice.macintosh: "{{.A}} (Mac)"
choice.cp850: "{{.A}} (MS-DOS)"
choice.comma: Une virgule
choice.semicolon: Un point-virgule
choice.tab: Une tabulation
choice.bar: Une barre verticale
choice.leave_out: Ignorer cette colonne
choice.is: "{{.A}} est lu {{.B}}"
choice.becomes: "{{.A}} devient {{.B}}"
choice.misfit: "{{.A}} est une erreur à corriger"
choice.mark_comma: "Les décimales suivent une virgule\_: {{.A}}"
choice.mark_point: "Les décimales suivent un point\_: {{.A}}"
choice.round: Elles sont arrondies
choice.refuse: Leurs lignes sont à corriger, et rien n’est arrondi
choice.joined: Les lignes {{.A}} à {{.B}} ensemble
choice.no_header: "Aucune\_: la première ligne contient des données"
choice.not_data:
  one: Non, l’ignorer
  other: Non, les ignorer
choice.data:
  one: Oui, ce sont des données
  other: Oui, ce sont des données
choice.label_rows.none: Les données commencent tout de suite
choice.label_rows:
  one: Une ligne est ignorée
  other: "{{.A}} lignes sont ignorées"
choice.footer.none: Les données vont jusqu’à la dernière ligne
choice.footer:
  one: La dernière ligne est ignorée
  other: Les {{.A}} dernières lignes sont ignorées
reading: Comment le fichier a été lu
reading.see: Vérifier comment le fichier a été lu
reading.intro: "Si un point ne correspond pas à ce que vous vouliez, modifiez-le\_: le fichier est vérifié de nouveau, sans avoir à le renvoyer."
reading.change: Modifier
reading.again: Vérifier de nouveau
reading.passed_over: "Non pris en compte\_:"
rounded:
  one: "Une valeur de «\_{{.B}}\_» est arrondie\_: {{.C}}."
  other: "{{.A}} valeurs de «\_{{.B}}\_» sont arrondies. Par exemple, {{.C}}."
setting.sheet: Feuille
setting.encoding: Lettres accentuées
setting.delimiter: Entre les colonnes
setting.header_row: En-têtes
setting.label_rows: Sous les en-têtes
setting.footer: Fin du tableau
setting.columns: Colonnes
setting.date_order: "Dates de «\_{{.A}}\_»"
setting.decimal: "Nombres de «\_{{.A}}\_»"
setting.percent: "Pourcentages de «\_{{.A}}\_»"
setting.rounding: "Valeurs qui ont trop de décimales dans «\_{{.A}}\_»"
list: Liste de référence
list.see: Voir la liste
list.intro: La liste de référence. Dans votre fichier, écrivez chaque code exactement comme ici.
list.search: Partie d’un code ou d’un nom
list.button: Chercher
list.none: Aucun code n’a été trouvé.

history: Historique
history.intro: Tous les fichiers envoyés par {{.A}}.
history.none: Aucun fichier n’a encore été envoyé.
history.recent: Derniers fichiers de votre organisation
history.all: Tout l’historique
history.file: Fichier
history.when: Dernière activité
history.rows: Lignes
history.state: État
history.newer: Plus récents
history.older: Plus anciens
deliveries: Suivi
deliveries.intro: Qui a transmis quoi.
deliveries.share:
  one: "{{.A}} organisation sur {{.B}} a transmis"
  other: "{{.A}} organisations sur {{.B}} ont transmis"
deliveries.org: Organisation
deliveries.last: Dernière transmission
deliveries.files:
  one: "{{.A}} fichier transmis"
  other: "{{.A}} fichiers transmis"
deliveries.rows: Dans la table
deliveries.total:
  one: "{{.A}} ligne en tout"
  other: "{{.A}} lignes en tout"
deliveries.to_fix:
  one: "{{.A}} ligne à corriger"
  other: "{{.A}} lignes à corriger"
deliveries.refused:
  one: "{{.A}} fichier refusé"
  other: "{{.A}} fichiers refusés"
deliveries.closed: Ne participe plus
deliveries.retired: Collecte terminée
deliveries.nothing: Rien pour l’instant
deliveries.unfinished: "{{.A}} en cours"

error: Cela n’a pas fonctionné
error.home: Retour à l’accueil
error.unauthorized: Votre session est terminée. Reconnectez-vous, puis réessayez.
error.token: "Envoyez un jeton valide, sous la forme Authorization: Bearer JETON."
error.cross_origin: "La demande venait d’un autre site\_; elle a été refusée."
error.not_found: Il n’y a rien à cette adresse.
error.old_link: Ce lien a déjà servi ou est trop ancien. Demandez-en un nouveau à l’administrateur du portail.
error.bad_request: "Une partie de la demande n’est pas comprise\_: {{.A}}"
error.wrong_state: L’état de l’envoi ne le permet pas. S’il a des lignes à corriger, sa validation demande without_rejects=true.
error.too_large: Le fichier dépasse {{.A}}. Zippez-le, ou coupez-le en deux.
error.full: L’espace réservé aux fichiers de votre organisation est plein. Prévenez l’administrateur du portail.
error.storage: Le portail n’arrive pas à joindre l’espace où il garde les fichiers. Le vôtre n’est pas en cause. Réessayez plus tard, ou prévenez l’administrateur du portail.
error.cut_short: Le fichier n’est pas arrivé en entier. Vérifiez votre connexion, puis renvoyez-le.
error.no_file: "La demande ne contient pas de fichier. Il se place dans un formulaire multipart, dans la partie «\_file\_»."
error.no_changes: Cet envoi n’a pas de modifications à montrer.
error.no_workbook: Un classeur ne peut pas contenir exactement ces modifications. Téléchargez-les en CSV.
error.expired: Le fichier est ancien, et a été supprimé avec ses modifications.
error.other_preview: L’aperçu de l’envoi a changé. Consultez-le de nouveau.
error.closed: Cette collecte n’est plus ouverte à votre organisation, et rien n’a été enregistré.
error.no_rejects: Cet envoi n’a pas de lignes à corriger.
error.internal: Un problème est survenu de notre côté. Réessayez dans un instant.
