
# Periods and approval
error.wrong_role: Your account is not allowed to do this.
error.no_org: Choose an organisation first. A program names it with ?org=.
lock.submitted: "“{{.A}}” is submitted for {{.B}}, so its rows are locked. Withdraw the submission to change them."
lock.approved: "“{{.A}}” is approved for {{.B}}, so its rows are locked. Ask a reviewer to return it if they must change."
lock.closed: "{{.B}} is closed, so the rows of “{{.A}}” can no longer be changed."
lock.unlisted: This period is not being collected, so its rows cannot be added or changed.
problem.locked: This period is submitted, so its rows are locked. Withdraw the submission to change them.
problem.locked_approved: This period is approved, so its rows are locked. Ask a reviewer to return it if they must change.
problem.locked_closed: This period is closed, or is not one of those being collected.
problem.locked_elsewhere: This row is stored in another period, which is locked, so it cannot be moved.
problem.locked_deletion: This file would delete or alter stored rows of a period that is submitted, approved or closed.
error.locked: "{{.A}}"
lock.related: This would also delete or alter other rows, which are in a period that is submitted, approved or closed.
