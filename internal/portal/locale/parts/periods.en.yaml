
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
problem.locked_deletion: This file would delete, alter or add rows in a period that is submitted, approved or closed.
error.locked: "{{.A}}"
lock.related: This would also delete, alter or add other rows, which are in a period that is submitted, approved or closed.
error.wrong_period_state: This is not possible in the state that the period is now in. Someone may have acted on it meanwhile.
error.period_closed: This period is closed.
error.other_version: Someone has acted on this period since you looked, so nothing was done. Check how it now stands.
error.no_rows: There are no rows. To submit all the same, declare that there is nothing to report (nothing_to_report).
error.has_rows: There are rows, so it cannot be declared that there is nothing to report. Check them, and submit again.
error.no_comment: Say in a comment what needs to be corrected.
error.long_comment: A comment can have up to 2,000 characters.

period: Period
period.open: All open
period.show: Show
due.closed: Closed
due.never: No due date
due.on: "Due date: {{.A}}"
due.today: Due today
due.ahead:
  one: "Due {{.B}}, in {{.A}} day"
  other: "Due {{.B}}, in {{.A}} days"
due.past:
  one: "Was due {{.B}}, {{.A}} day ago"
  other: "Was due {{.B}}, {{.A}} days ago"

todo: To do
todo.left:
  one: "{{.B}} has {{.A}} dataset left to submit."
  other: "{{.B}} has {{.A}} datasets left to submit."
todo.done: "{{.A}} has submitted everything. Thank you."
todo.none: Nothing is being collected at the moment.
todo.back: See what is left to do
todo.share: "{{.A}} of {{.B}} submitted"
todo.empty: Start
todo.started: Continue
todo.returned: Correct
todo.submit: Submit…
todo.view: View
todo.others: Other datasets

grid: Progress
grid.owed: not submitted
grid.late: of those late
grid.submitted: to review
grid.approved: approved
grid.counted: "The counts have everything saved through the portal. What other programs write was last counted on"
grid.recount: Count again
grid.recounting: The rows are being counted again. Reload the page in a moment.
grid.elsewhere: "To review in other periods:"
grid.total: Total
grid.unasked: Not asked for
grid.shared: The same rows for all
grid.none: No organisation has a member yet.
grid.no_period: This dataset has no periods, and is not submitted or approved.

entry.empty: Not started
entry.started: Started
entry.submitted: Submitted
entry.returned: Returned
entry.approved: Approved
entry.late: Late
entry.nothing: Nothing to report
entry.more: "+{{.A}}%"
entry.fewer: "−{{.A}}%"
entry.earlier: "{{.A}} in {{.B}}"
entry.had: "{{.A}} when it was locked"
entry.rows_in:
  one: "row in {{.B}}"
  other: "rows in {{.B}}"
entry.about.empty: There are no rows yet
entry.about.started: There are rows, which are not yet submitted
entry.about.submitted: Submitted, and locked until it is withdrawn or returned
entry.about.returned: Returned, to be corrected and submitted again
entry.about.approved: Approved, and locked
entry.shared: All organisations share these rows, so submitting, withdrawing or approving them holds for all.
entry.drifted:
  one: "There was {{.A}} row when this was locked. Rows have since been added or deleted from outside the portal."
  other: "There were {{.A}} rows when this was locked. Rows have since been added or deleted from outside the portal."
entry.see_rows: See the rows
entry.unfinished: Not finished
entry.unfinished.intro: What is below is not among the rows, or only in part. Once you have submitted, it can no longer be saved.
entry.submit: Submit
entry.submit.intro: Submit once everything is there. The rows are then locked, and go to a reviewer. You can withdraw them until they are approved.
entry.submit.rows:
  one: "Submit {{.A}} row"
  other: "Submit {{.A}} rows"
entry.declare: "I declare that there is nothing to report for {{.A}}."
entry.note: A note for the reviewer (optional)
entry.withdraw.title: Something to change?
entry.withdraw.intro: Withdrawing unlocks the rows. You will then have to submit them again.
entry.withdraw: Withdraw the submission
entry.review: Your review
entry.reopen: Approved by mistake?
entry.comment: Comment
entry.comment.help: To return it, say what needs to be corrected.
entry.approve: Approve
entry.return: Return for correction
entry.events: History
event.submitted: "Submitted by {{.A}}"
event.withdrawn: "Withdrawn by {{.A}}"
event.approved: "Approved by {{.A}}"
event.returned: "Returned by {{.A}}"
event.late: after the due date

period.named: "Period {{.A}}"
period.submit: Check and submit
period.state: See the period’s state
period.filled: "A file with no column for the period is taken to be for {{.A}}."
period.replaces: "A file replaces the rows of the periods that it has: stored rows of those periods that it lacks are deleted. Other periods stay as they are."
period.list: "Being collected: {{.A}}."
problem.period_space: Remove the space before or after the period.
recheck: Check the file again
recheck.title: A locked period is in the way
recheck.intro: This file would change rows that are locked. Once their period has been withdrawn or returned, you can have it checked again without sending it again.
deed.rechecked: "Checked again by {{.A}}"
