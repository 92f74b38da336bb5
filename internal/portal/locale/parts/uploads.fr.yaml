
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
