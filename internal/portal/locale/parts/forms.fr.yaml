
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
