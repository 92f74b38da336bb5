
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
