
# Periods and approval
error.wrong_role: Votre compte n’a pas le droit de faire cela.
error.no_org: Choisissez d’abord une organisation. Un programme la nomme avec ?org=.
lock.submitted: "« {{.A}} » est soumis pour {{.B}} : ses lignes sont verrouillées. Retirez la soumission pour les modifier."
lock.approved: "« {{.A}} » est approuvé pour {{.B}} : ses lignes sont verrouillées. S’il faut les modifier, demandez à un réviseur de le renvoyer."
lock.closed: "La période {{.B}} est close : les lignes de « {{.A}} » ne peuvent plus être modifiées."
lock.unlisted: "Cette période n’est pas en cours de collecte : on ne peut ni y ajouter de lignes, ni les modifier."
problem.locked: "Cette période est soumise : ses lignes sont verrouillées. Retirez la soumission pour les modifier."
problem.locked_approved: "Cette période est approuvée : ses lignes sont verrouillées. S’il faut les modifier, demandez à un réviseur de la renvoyer."
problem.locked_closed: Cette période est close, ou n’est pas en cours de collecte.
problem.locked_elsewhere: "Cette ligne est enregistrée dans une autre période, qui est verrouillée : elle ne peut pas être déplacée."
problem.locked_deletion: Ce fichier supprimerait ou modifierait des lignes d’une période soumise, approuvée ou close.
error.locked: "{{.A}}"
lock.related: Cela supprimerait ou modifierait aussi d’autres lignes, qui sont dans une période soumise, approuvée ou close.
