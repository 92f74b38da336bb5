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

# Pasting and mending
paste: Coller des lignes
paste.link: Coller des lignes depuis un tableur
paste.intro: Sélectionnez les cellules dans votre tableur, copiez-les, puis collez-les ci-dessous. Elles sont vérifiées comme un fichier.
paste.label: Vos lignes, avec leurs en-têtes
paste.order: Sans les en-têtes, il vous sera demandé ce que contient chaque colonne.
paste.file: Lignes collées
error.nothing_pasted: Rien n’a été collé.
error.too_much_pasted: Cela dépasse {{.A}}. Collez-le en plusieurs fois, ou envoyez un fichier.
resend: Rien n’a encore été pris en compte
resend.lost: Le portail est injoignable. Votre saisie est toujours là. Vérifiez votre connexion, puis appuyez de nouveau sur le bouton.
resend.signed_out: Votre session était terminée. Cette page conserve votre saisie, et l’enverra dès que vous vous serez reconnecté.
resend.signin: Se connecter et continuer
resend.kept: "Cette page conserve votre saisie\_: ne la fermez pas."
resend.pasted: Ce que vous avez collé
resend.button: Réessayer

question.unnamed: "Ces colonnes n’ont pas d’en-têtes. Que contient chacune\_?"
question.suggested: Certaines réponses sont proposées d’avance. Vérifiez-les à l’aide des exemples.
remembered: En-têtes mémorisés
remembered.link: En-têtes que votre organisation a expliqués
remembered.intro: Un fichier qui a exactement les mêmes en-têtes qu’un précédent est lu avec les mêmes réponses, et son aperçu le signale.
remembered.none: Aucune réponse sur des en-têtes n’est mémorisée.
remembered.used: Les colonnes sont lues comme {{.A}} l’a indiqué pour un fichier précédent aux mêmes en-têtes.
remembered.ask_again: Oublier, et reposer la question
remembered.forget: Oublier

mend: Corriger les lignes
mend.open:
  one: Corriger la ligne ici
  other: Corriger les {{.A}} lignes ici
mend.left:
  one: Il reste {{.A}} ligne à corriger.
  other: Il reste {{.A}} lignes à corriger.
mend.intro: Corrigez ce que vous pouvez, puis relancez la vérification. Rien n’est enregistré avant votre validation.
mend.deletes: Ce fichier remplace ce qui a été transmis. Si vous écartez une ligne déjà enregistrée, la validation la supprime.
mend.by_value: Erreurs répétées
mend.by_row: Ligne par ligne
mend.values: Chacune de ces valeurs est incorrecte dans plusieurs lignes. Corrigez-la une seule fois pour toutes ces lignes.
mend.rows:
  one: Ligne {{.B}}
  other: "{{.A}} lignes\_: {{.B}}"
mend.near: Vouliez-vous dire
mend.leave_out:
  one: Écarter cette ligne
  other: Écarter ces {{.A}} lignes
mend.realign: La ligne est correcte telle qu’elle figure dans ces cases
mend.shared: "{{.A}} lignes font doublon"
mend.keep_each: Je choisis ligne par ligne
mend.keep_first: Garder la première de chaque groupe, et écarter les autres
mend.keep_last: Garder la dernière de chaque groupe, et écarter les autres
mend.partial: D’autres lignes s’afficheront quand celles-ci seront corrigées.
mend.button: Vérifier de nouveau
mend.go_on: Continuer
mend.doubts:
  one: Une correction n’est pas encore prise en compte
  other: "{{.A}} corrections ne sont pas encore prises en compte"
mend.others: Vos autres corrections sont prises en compte.
mend.clash: "Entre-temps, {{.A}} a aussi fait une correction ici. Laquelle est la bonne\_?"
mend.clash_twin: "Entre-temps, {{.A}} a traité une autre ligne qui désigne la même chose. Que faire de celle-ci\_?"
mend.keep_row: Garder cette ligne
mend.theirs: "Selon {{.A}}\_: {{.B}}"
mend.mine: "Selon vous\_: {{.A}}"
mend.ambiguous: "{{.A}} peut se lire de deux façons. Laquelle est la bonne\_?"
mend.decimals: "{{.A}} (avec des décimales)"
mend.gone: Entre-temps, ce point a été traité, ou le fichier a été lu autrement. Revoyez les lignes.
mend.too_late: Cet envoi ne peut plus être corrigé. Il a peut-être été validé ou annulé entre-temps.
mend.did_leave_out: Mise à l’écart
mend.did_realign: Prise telle qu’affichée
mend.did_keep_first: Mise à l’écart, pour garder la première de chaque groupe
mend.did_keep_last: Mise à l’écart, pour garder la dernière de chaque groupe
error.too_many_mends: Cet envoi a trop de corrections. Téléchargez ses lignes à corriger, et corrigez-les dans un tableur.
mended: "Corrigé dans la page par {{.A}}\_: {{.B}}."
mended.cells:
  one: "{{.A}} valeur modifiée"
  other: "{{.A}} valeurs modifiées"
mended.realigned:
  one: "{{.A}} ligne prise telle qu’affichée"
  other: "{{.A}} lignes prises telles qu’affichées"
mended.left_out:
  one: "{{.A}} ligne écartée"
  other: "{{.A}} lignes écartées"
mends: Corrections
mends.intro: Elles ont été faites dans la page. Le fichier lui-même reste tel qu’il a été envoyé.
mends.see: Voir les corrections
mends.all: Voir les {{.A}} corrections
mends.none: Rien n’a été corrigé dans la page.
mends.take_back: Annuler
deed.mended: Corrigé par {{.A}}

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

# Forms
form.date_order: dmy # of dates in forms: dmy, mdy, or ymd to take neither for granted
form.date_placeholder: jj/mm/aaaa
form.by_form: Remplir un formulaire
form.intro: Saisissez une ligne à la fois. Votre saisie est gardée en brouillon jusqu’à son enregistrement.
form.add: Ajouter une ligne
form.add_another: Ajouter une autre ligne
form.edit: Modifier
form.editing: Modifier une ligne
form.home: Accueil
form.by_file: Envoyer plutôt un fichier
form.stored_row: Une ligne enregistrée est à comparer.
form.number: un nombre, par exemple {{.A}}.
form.done: Terminé
form.see: Voir
form.save: Enregistrer
form.another: Enregistrer et ajouter une autre ligne
form.delete: Supprimer cette ligne
form.saved: Enregistré
form.saved_row: "Enregistré\_: {{.A}}."
form.saved_gone: La ligne ne peut plus être affichée.
form.optional: facultatif
form.no_answer: Sans réponse
form.choose: Choisir…
form.calendar: "Choisir dans un calendrier\_: {{.A}}"
form.matches: "Est-ce l’un de ceux-ci\_?"
form.new_code: "Ajouter «\_{{.A}}\_» à la liste comme nouveau code"
form.search_hint: Tapez un code ou une partie d’un nom.
form.filled: "Obligatoires\_: {{.A}} sur {{.B}}"
form.mistakes:
  one: Rien n’est encore enregistré. Un point est à corriger.
  other: Rien n’est encore enregistré. {{.A}} points sont à corriger.
form.fixed: Non modifiable une fois la ligne enregistrée.
form.combines: "Valeur enregistrée\_: {{.A}}. Votre saisie lui sera combinée selon la règle de la collecte, et vous verrez le résultat avant l’enregistrement."
form.feeds: Cette valeur sert à un calcul et n’est pas conservée. Laissez vide pour garder le résultat enregistré.
form.default: Si ce champ reste vide, la base de données le remplit.
form.lost: "La connexion a été coupée, et nous ne savons pas si l’envoi est arrivé. Votre saisie est toujours là. Appuyez de nouveau sur le bouton\_: rien ne sera enregistré deux fois."
form.busy: "Un fichier qui contient cette ligne est en cours de vérification ou d’enregistrement\_: votre saisie n’est pas encore enregistrée. Elle est gardée en brouillon. Réessayez dans un instant."
form.locked: "Cette période est soumise, approuvée ou close\_: rien n’y est modifiable."
form.read_only: Cette collecte ne permet pas de modifier une ligne enregistrée.
form.gone: La ligne que vous modifiiez a été supprimée. Votre saisie est ci-dessous.
form.resaved: "Ce formulaire a déjà été enregistré une fois, avec d’autres valeurs. Regardez d’abord cette ligne\_: enregistrer de nouveau ne l’annule pas."
form.resumed: "Votre session était terminée\_: rien n’est encore enregistré. Toute votre saisie est ici."
mistake.date_order: Il peut s’agir du {{.A}} ou du {{.B}}. Écrivez le mois en lettres.
mistake.decimal: Il peut s’agir de {{.A}} ou de {{.B}}. Écrivez de cette façon celui que vous voulez dire.
mistake.unclear: Cette valeur peut se lire de plusieurs façons. Écrivez-la en entier.
mistake.fixed: Cette valeur n’est pas modifiable une fois la ligne enregistrée.
mistake.unknown_field: La collecte n’a pas ce champ.
mistake.stale: "La ligne enregistrée est plus récente\_: elle est conservée."
mistake.declined: Les règles de la collecte ne permettent pas cette modification.
mistake.filtered: La collecte n’accepte pas de ligne avec cette valeur.
mistake.new_code: Ce code n’est pas dans la liste de référence. Corrigez-le, ou ajoutez-le à la liste.
mistake.key_taken: Une ligne avec ces valeurs est déjà enregistrée.
mistake.referenced: "D’autres lignes dépendent de celle-ci\_: elle ne peut pas être supprimée."
mistake.combined: "La règle de la collecte combine cette valeur avec celle qui est enregistrée, ce qui donne\_: {{.A}}. Envoyez \"combine\": true pour l’enregistrer."

draft.kept: Brouillon gardé
draft.offline: Pas de connexion. Votre saisie est gardée sur cet appareil, et sera envoyée dès son retour.
draft.signed_out: "Votre session est terminée. Votre saisie est gardée sur cet appareil\_; vous vous reconnecterez au moment d’enregistrer."
draft.refused: Le portail ne peut pas recevoir le brouillon pour l’instant. Votre saisie est gardée sur cet appareil.
draft.unkept: Le brouillon n’a pas pu être gardé. Laissez cette page ouverte jusqu’à l’enregistrement.
draft.later: Terminer plus tard
draft.discard: Abandonner le brouillon
draft.discard_warning: Votre saisie sera perdue.
draft.discard_button: Oui, l’abandonner
draft.continue: Continuer
draft.take: Reprendre
draft.others: Un collègue a commencé cette saisie
draft.elsewhere: Vous avez aussi saisi ceci dans un autre onglet ou sur un autre appareil
draft.untitled: Nouvelle ligne
draft.by: "Brouillon de {{.A}}"
draft.open:
  one: Un brouillon n’est pas encore enregistré, et n’est donc pas transmis.
  other: "{{.A}} brouillons ne sont pas encore enregistrés, et ne sont donc pas transmis."
draft.left: Votre brouillon est gardé. Il ne sera transmis qu’une fois enregistré.
draft.discarded: Le brouillon est abandonné.

versus.changed: Cette ligne a été modifiée entre-temps
versus.changed_intro: Quelqu’un a enregistré d’autres valeurs après l’ouverture de votre formulaire. Votre saisie n’est pas encore enregistrée. Choisissez les valeurs à garder.
versus.taken: Cette ligne existe déjà
versus.taken_intro: "La ligne {{.A}} a déjà été enregistrée, avec d’autres valeurs. Votre saisie ne l’est pas encore. Choisissez les valeurs à garder."
versus.typed: Dans votre formulaire
versus.stored: Valeur enregistrée
versus.save: Enregistrer ces choix
versus.amend: Revenir au formulaire
versus.combined: Vérifiez le résultat
versus.combined_intro: La règle de la collecte calcule ces valeurs à partir des vôtres et de celles qui sont enregistrées. Rien n’est encore enregistré.
versus.becomes: "{{.A}} → {{.B}}"

delete: "Supprimer cette ligne\_?"
delete.final: La suppression est définitive.
delete.changed: Cette ligne a été modifiée après l’ouverture de la page, et n’est pas supprimée. Voici son état actuel.
delete.related:
  one: Avec elle, {{.A}} ligne qui en dépend sera supprimée ou modifiée.
  other: Avec elle, {{.A}} lignes qui en dépendent seront supprimées ou modifiées.
delete.button: Oui, la supprimer
delete.keep: La garder
delete.done: La ligne est supprimée.

held.signed_out: "Votre session était terminée\_: rien n’est encore enregistré. Reconnectez-vous pour retrouver toute votre saisie."
held.failed: "{{.A}} Votre saisie est ci-dessous."
held.other_org: Ce formulaire a été rempli pour une autre organisation. Connectez-vous avec le compte qui l’a ouvert.
held.again: Réessayer
error.not_allowed: Cette collecte ne le permet pas.
error.key_stored: Une ligne avec cette clé est déjà enregistrée.
error.changed: La ligne a changé depuis cette version. Relisez-la.
error.busy: Un fichier qui contient cette ligne est en cours de vérification ou d’enregistrement. Réessayez dans un instant.
error.key_reused: Cet en-tête Idempotency-Key a déjà accompagné une autre requête.
error.too_long: C’est plus qu’un formulaire ne peut contenir. Raccourcissez le texte le plus long.
error.too_many_drafts: Vous avez trop de brouillons. Enregistrez-en ou abandonnez-en quelques-uns.

# Periods and approval
error.wrong_role: Votre compte n’a pas le droit de faire cela.
error.no_org: Choisissez d’abord une organisation. Un programme la nomme avec ?org=.
lock.submitted: "La collecte «\_{{.A}}\_» est soumise pour {{.B}}\_: ses lignes sont verrouillées. Retirez la soumission pour les modifier."
lock.approved: "La collecte «\_{{.A}}\_» est approuvée pour {{.B}}\_: ses lignes sont verrouillées. S’il faut les modifier, demandez à un réviseur de la renvoyer."
lock.closed: "La période {{.B}} est close\_: les lignes de «\_{{.A}}\_» ne peuvent plus être modifiées."
lock.unlisted: "Cette période n’est pas en cours de collecte\_: on ne peut ni y ajouter de lignes, ni les modifier."
problem.locked: "Cette période est soumise\_: ses lignes sont verrouillées. Retirez la soumission pour les modifier."
problem.locked_approved: "Cette période est approuvée\_: ses lignes sont verrouillées. S’il faut les modifier, demandez à un réviseur de la renvoyer."
problem.locked_closed: Cette période est close, ou n’est pas en cours de collecte.
problem.locked_elsewhere: "Cette ligne est enregistrée dans une autre période, qui est verrouillée\_: elle ne peut pas être déplacée."
problem.locked_deletion: Ce fichier supprimerait, modifierait ou ajouterait des lignes dans une période soumise, approuvée ou close.
error.locked: "{{.A}}"
lock.related: Cela supprimerait, modifierait ou ajouterait aussi d’autres lignes, qui sont dans une période soumise, approuvée ou close.
error.wrong_period_state: L’état actuel de la période ne le permet pas. Quelqu’un est peut-être intervenu entre-temps.
error.period_closed: Cette période est close.
error.other_version: "Quelqu’un est intervenu sur cette période depuis que vous l’avez consultée\_: rien n’a été fait. Vérifiez où elle en est."
error.no_rows: Il n’y a aucune ligne. Pour soumettre quand même, déclarez qu’il n’y a rien à signaler (nothing_to_report).
error.has_rows: "Il y a des lignes\_: on ne peut pas déclarer qu’il n’y a rien à signaler. Vérifiez-les, puis soumettez de nouveau."
error.no_comment: Indiquez dans un commentaire ce qu’il faut corriger.
error.long_comment: "Un commentaire peut compter jusqu’à 2\_000 caractères."

period: Période
period.open: En cours
period.show: Afficher
due.closed: Période close
due.never: Sans échéance
due.on: "Échéance\_: {{.A}}"
due.today: À soumettre aujourd’hui
due.ahead:
  one: "Échéance le {{.B}}, dans {{.A}} jour"
  other: "Échéance le {{.B}}, dans {{.A}} jours"
due.past:
  one: "Échéance le {{.B}}, dépassée de {{.A}} jour"
  other: "Échéance le {{.B}}, dépassée de {{.A}} jours"

todo: À faire
todo.left:
  one: "Il reste à {{.B}} {{.A}} collecte à soumettre."
  other: "Il reste à {{.B}} {{.A}} collectes à soumettre."
todo.done: "{{.A}} a tout soumis. Merci."
todo.none: Aucune collecte n’est en cours.
todo.back: Voir ce qu’il reste à faire
todo.share: "{{.A}} sur {{.B}} soumis"
todo.empty: Commencer
todo.started: Continuer
todo.returned: Corriger
todo.submit: Soumettre…
todo.view: Consulter
todo.others: Autres collectes

grid: Avancement
grid.owed: non soumis
grid.late: dont en retard
grid.submitted: à examiner
grid.approved: approuvés
grid.counted: "Les nombres comprennent tout ce qui est enregistré par le portail. Ce qu’écrivent d’autres programmes a été compté le"
grid.recount: Recompter
grid.recounting: Les lignes sont en train d’être recomptées. Rechargez la page dans un instant.
grid.elsewhere: "À examiner dans d’autres périodes\_:"
grid.total: Total
grid.unasked: Non demandé
grid.shared: Les mêmes lignes pour tous
grid.none: Aucune organisation n’a encore de membre.
grid.no_period: "Cette collecte n’a pas de périodes\_: elle n’est ni soumise ni approuvée."

entry.empty: Non commencé
entry.started: Commencé
entry.submitted: Soumis
entry.returned: Renvoyé
entry.approved: Approuvé
entry.late: En retard
entry.nothing: Rien à signaler
entry.more: "+{{.A}}\_%"
entry.fewer: "−{{.A}}\_%"
entry.earlier: "{{.A}} en {{.B}}"
entry.had: "{{.A}} lors du verrouillage"
entry.rows_in:
  one: "ligne en {{.B}}"
  other: "lignes en {{.B}}"
entry.about.empty: Il n’y a pas encore de lignes
entry.about.started: Il y a des lignes, qui ne sont pas encore soumises
entry.about.submitted: Soumis, et verrouillé jusqu’à un retrait ou un renvoi
entry.about.returned: Renvoyé, à corriger et à soumettre de nouveau
entry.about.approved: Approuvé et verrouillé
entry.shared: "Toutes les organisations partagent ces lignes\_: les soumettre, les retirer ou les approuver vaut pour toutes."
entry.drifted:
  one: "Il y avait {{.A}} ligne lors du verrouillage. Depuis, des lignes ont été ajoutées ou supprimées en dehors du portail."
  other: "Il y avait {{.A}} lignes lors du verrouillage. Depuis, des lignes ont été ajoutées ou supprimées en dehors du portail."
entry.see_rows: Voir les lignes
entry.unfinished: Non terminé
entry.unfinished.intro: Ce qui suit ne figure pas parmi les lignes, ou seulement en partie. Après la soumission, cela ne pourra plus être enregistré.
entry.submit: Soumettre
entry.submit.intro: Soumettez quand tout y est. Les lignes sont alors verrouillées et transmises à un réviseur. Vous pouvez les retirer tant qu’elles ne sont pas approuvées.
entry.submit.rows:
  one: "Soumettre {{.A}} ligne"
  other: "Soumettre {{.A}} lignes"
entry.declare: "Je déclare qu’il n’y a rien à signaler pour {{.A}}."
entry.note: Un mot pour le réviseur (facultatif)
entry.withdraw.title: "Quelque chose à modifier\_?"
entry.withdraw.intro: Le retrait déverrouille les lignes. Il faudra ensuite les soumettre de nouveau.
entry.withdraw: Retirer la soumission
entry.review: Votre décision
entry.reopen: "Approuvé par erreur\_?"
entry.comment: Commentaire
entry.comment.help: Pour un renvoi, indiquez ce qu’il faut corriger.
entry.approve: Approuver
entry.return: Renvoyer pour correction
entry.events: Historique
event.submitted: "Soumis par {{.A}}"
event.withdrawn: "Retiré par {{.A}}"
event.approved: "Approuvé par {{.A}}"
event.returned: "Renvoyé par {{.A}}"
event.late: après l’échéance

period.named: "Période {{.A}}"
period.submit: Vérifier et soumettre
period.state: Voir l’état de la période
period.filled: "Un fichier sans colonne pour la période vaut pour {{.A}}."
period.replaces: "Un fichier remplace les lignes des périodes qu’il contient\_: celles de ces périodes qui n’y figurent pas sont supprimées. Les autres périodes ne changent pas."
period.list: "En cours de collecte\_: {{.A}}."
problem.period_space: Supprimez l’espace avant ou après la période.
recheck: Vérifier de nouveau le fichier
recheck.title: Une période verrouillée fait obstacle
recheck.intro: Ce fichier modifierait des lignes verrouillées. Une fois leur période retirée ou renvoyée, vous pourrez le faire vérifier de nouveau sans le transmettre encore.
deed.rechecked: "Vérifié de nouveau par {{.A}}"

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
