# {{.A}}, {{.B}} and {{.C}} are the arguments, and the plural form goes by the first.
# Within double quotes, \_ is a no-break space.
months: January February March April May June July August September October November December
date: "{{.A}} {{.B}} {{.C}}" # day, month, year
size: "{{.A}}\_{{.B}}B" # number, prefix such as k or M
browser_locale: en-GB # in which browsers show local times
portal: Data portal
and: and
colon: "{{.A}}: {{.B}}"
empty: "(empty)"
row: Row {{.A}}
skip: Skip to the content
menu: Main menu
language: English

signin: Sign in
signin.intro: Use the account that you were given for your organisation.
signin.name: User name
signin.password: Password
signin.button: Sign in
signin.forgot: Forgotten your password? Ask the portal’s administrator for a link to choose a new one.
signin.wrong: The user name or the password is wrong.
signin.locked: There have been too many attempts. Wait 15 minutes, and try again.
signin.interrupted: You had been signed out, so your last step was not carried out. Sign in, and you will be back where you were.
signin.resumed: You had been signed out, so your last step was not carried out.
signin.unsaved: You had been signed out, so nothing is saved yet. Look at this page, and press the button again.
signout: Sign out
password: Change password
password.current: Current password
password.new: New password
password.again: New password, again
password.save: Save the password
password.short: Use at least 8 characters.
password.mismatch: The two new passwords differ.
password.wrong: The current password is wrong.
password.changed: Your password is changed, and you are signed out everywhere else.
reset: Choose a password
reset.intro: Your user name is {{.A}}.

datasets: My datasets
datasets.intro: Choose what you want to deliver. Every file is checked, and you see what it would change before anything is saved.
datasets.none: No dataset is open to your organisation yet.
template.xlsx: Excel template
template.csv: CSV template
fields: What the file should hold
fields.intro: One row of headings, with the columns in any order.
fields.key: "A row replaces an earlier one that has the same: {{.A}}."
fields.column: Column
fields.content: Content
fields.need: Needed
fields.aliases: or {{.A}}
fields.required: Required
fields.optional: Optional

kind.code: a code from the reference list
kind.integer: a whole number
kind.small_integer: a whole number, up to 32,767
kind.number: a number
kind.bounded_number: a number below {{.A}}
kind.date: a date, such as {{.A}}
kind.datetime: a date and time, such as {{.A}} 14:30
date.example: "2025-12-31" # where nothing has said in which order a column is read
kind.time: a time of day, such as 14:30
kind.boolean: true or false
kind.text: text
kind.short_text:
  one: text of {{.A}} character
  other: text of up to {{.A}} characters
kind.other: a value in the agreed format
rule: Must be {{.A}}.
rule.>: above {{.A}}
rule.>=: at least {{.A}}
rule.<: below {{.A}}
rule.<=: at most {{.A}}
rule.choice: "one of: {{.A}}"

steps: Steps
step.send: Send
step.check: Check
step.confirm: Confirm
step.receipt: Receipt
send: Send a file
send.choose: Drop your file here
send.browse: Choose a file
send.formats: Excel (.xlsx) or CSV, up to {{.A}}. On a slow link, zip a CSV file first.
send.replaces: "The file replaces what your organisation has delivered: rows that it lacks are deleted."
send.replaces_all: "This dataset is shared, and the file replaces what every organisation has delivered: rows that it lacks are deleted, whoever sent them."
send.sending: Sending; keep this page open.
send.button: Send and check
send.safe: Nothing is saved until you confirm.
send.another: Send another file
send.corrected: Send a corrected file
progress.queued: Waiting for its turn
progress.checking: Checking every row
progress.loading: Saving the rows
progress.wait: One moment…
progress.leave: You can close this page. The work goes on, and the result will be in your history.
cancel: Cancel this upload
restart: Take back all my answers
cancelled: This upload was cancelled
failed: This file cannot be used as it is
nothing_saved: None of its rows was saved.
expired: The file is old, and has been deleted.

state.queued: Waiting
state.checking: Checking
state.ready: To confirm
state.to_fix: Rows to fix
state.asks: Needs an answer
state.loading: Saving
state.done: Delivered
state.partly: Delivered in part
state.failed: Not accepted
state.closed: Closed
state.cancelled: Cancelled
count.rows:
  one: "{{.A}} row"
  other: "{{.A}} rows"
count.new: "{{.A}}\_new"
count.changed: "{{.A}}\_changed"
count.deleted: "{{.A}}\_deleted"
count.to_fix: "{{.A}}\_to\_fix"
tile.new: New
tile.changed: Changed
tile.unchanged: Unchanged
tile.deleted: Deleted
tile.to_fix: To fix
left_out:
  one: "This column is not used: {{.B}}"
  other: "These columns are not used: {{.B}}"

preview.clean: The whole file was checked, and nothing is saved yet. This is what confirming would do.
preview.mixed: Nothing is saved yet. Correct the rows to fix first, or save the good rows now and the others later.
preview.bad: Nothing was saved. The rows to fix must be corrected first.
preview.shared: This dataset is shared. The deleted rows may be those of other organisations.
upload.file: Download the file as it was sent
upload.closed: This file can no longer be saved
upload.other_preview: Your confirmation was not taken, because this upload changed after you opened its page. This is how it stands now.
problem.closed: This dataset is no longer open to your organisation. Ask the portal’s administrator.
overtaken: Nothing was saved
overtaken.intro: Something changed after the preview, so saving would not have done what it showed.
overtaken.rejects: The rows to fix are no longer the same.
overtaken.again: Look at the new preview below, and confirm again if it is right.
overtaken.meanwhile: Meanwhile
overtaken.insert: Added by {{.A}}
overtaken.update: Changed by {{.A}}
overtaken.delete: Deleted by {{.A}}
overtaken.elsewhere: by whom is not known here
overtaken.more: More rows changed than are shown here.
events: Who did what
deed.sent: Sent by {{.A}}
deed.answered: Answered by {{.A}}
deed.confirmed: Confirmed by {{.A}}
deed.not_saved: Not saved
deed.cancelled: Cancelled by {{.A}}
confirm: Confirm and save
confirm.good:
  one: Save only the good row
  other: Save only the {{.A}} good rows
changes: Changes
changes.previewed: This is all that confirming would do. Nothing is saved yet.
changes.made: This is all that the file changed.
changes.insert: New rows
changes.update: Changed rows
changes.delete: Deleted rows
changes.none: There are no such rows.
changes.all: See all {{.A}} rows
changes.related:
  one: With them, {{.A}} row that depends on them is deleted or changed.
  other: With them, {{.A}} rows that depend on them are deleted or changed.
changes.parents:
  one: "{{.B}}: {{.A}} new code for the reference list ({{.C}})."
  other: "{{.B}}: {{.A}} new codes for the reference list ({{.C}})."
changes.unsure: "{{.A}}: the database may fill in or adjust these values as it saves them, so they can differ from those shown."
changes.download: Download all changes
changes.csv: as CSV
changes.file: "{{.A}} - changes"
changes.action: Change
changes.before: "{{.A}}, before"
change.insert: New
change.update: Changed
change.delete: Deleted
page: Page
page.of: of {{.A}}
page.previous: Previous
page.next: Next
changes.legend: Old values are struck out.
changes.row: Row
receipt.done: Your file is delivered
receipt.partly: The good rows are delivered
receipt.reference: Reference
receipt.confirmed: Confirmed by
receipt.saved: Saved on
receipt.file: In the file
receipt.print: Print the receipt

rejects: Rows to fix
rejects.intro: Row numbers are those that Excel shows. The download has only these rows, each with its reason.
rejects.first: Save the good rows before you send it back.
rejects.left: "These rows were not saved: they are yet to be corrected and sent."
rejects.download:
  one: Download this row
  other: Download these {{.A}} rows
rejects.csv: as CSV
rejects.more: and {{.A}} more
rejects.file: "{{.A}} - to fix"
rejects.reason: Row {{.A}}. {{.B}}
rejects.heading: What’s wrong # never change it: it marks rows to fix, and a letter beyond ASCII shows their encoding
rejects.unused: not used
problem.required: A value is required.
problem.same_way: Write decimals as in {{.A}} throughout the column.
problem.too_large: This number is too large.
problem.rounding: This number has more decimals than can be saved. Round it.
problem.lost_digits: The spreadsheet has cut off the end of this long number. Format the column as text, and type it again.
problem.mixed_encodings: The accented letters of this row are not written like those of the rest of the file, as when rows are pasted in from another one. Type them again, and save the file as an Excel workbook (.xlsx) or as CSV UTF-8.
problem.rule: This breaks one of the dataset’s rules. If you do not see which, ask the portal’s administrator.
problem.unknown_code: This code is not in the reference list.
problem.stray_space: This code is not in the reference list as it is written. Remove the space before or after it.
problem.several_parents: This code stands for several entries of the reference list. Tell the portal’s administrator.
problem.repeated_key: These values appear on more than one row of the file. Keep only the right row.
problem.taken: This value cannot be used twice.
problem.no_stored_row: No earlier row matches, and this dataset takes only corrections.
problem.malformed: The row’s cells do not line up with the headings. Look for a stray separator or quotation mark, or for a total.
problem.spoiled_cell: A cell shows an error, or has a formula with no result.
problem.missing_column: This column is missing from the file.
problem.empty: The file has no rows.
problem.unknown_header: The first row should hold the headings of the columns, as in the template.
problem.open_quote: A quotation mark is opened and never closed.
problem.unclear_header: It is not clear which row holds the headings. Delete what is above them, and keep one table in the file.
problem.header_rows: The headings take up several rows. Write them on a single row, as in the template.
problem.label_rows: This row seems to hold descriptions or units. Delete it, so that the data starts right below the headings. If it is data, correct its numbers and dates.
problem.footer: The table seems to end with a total or a note. Delete this row and those below it. If it is data, complete it or move it higher up.
problem.only_key: The file has only the columns that identify a row. Give the others the headings that they have in the template.
problem.strict: This dataset takes only a plain table. Remove any title, note, repeated row or extra column, as in the template.
problem.oversized_cell: The workbook has too much text in its cells, or too many merged cells. Shorten the longest texts, or save it as CSV UTF-8.
problem.variant_field: A column is of the Parquet type VARIANT. Save it as JSON or as text.
problem.unreadable: The file cannot be read. Open it in Excel, save it as an Excel workbook (.xlsx) or as CSV UTF-8, and send that.
problem.several_files: The file holds several files or tables. Send them one at a time.
problem.sent_before: Your organisation has already delivered this very file. Saving it again would count its rows twice.
problem.part_of_file: This dataset needs the whole file each time, not only the corrected rows.
problem.deletes_too_many: The file lacks so many of the rows delivered earlier that it looks incomplete. If it is right, ask the portal’s administrator.
problem.too_many_bad_rows: So many rows have problems that the check stopped.
problem.too_many_rows: The file holds more than the portal takes at once. Split it before this row.
problem.long_row: This row is too long. Look for a quotation mark that is not closed.
problem.storage: The portal could not reach the place where it keeps files. Nothing is wrong with yours. Send it again later, or tell the portal’s administrator.
problem.internal: Something went wrong on our side. Send the file again later, or tell the portal’s administrator.

question: One question about your file
question.button: Continue the check
question.date_order: Column “{{.C}}” has the date {{.B}}, and the file does not show for sure how to read it. Which day is meant?
question.decimal: Column “{{.C}}” has the number {{.B}}, and the file does not show for sure how to read it. Which is meant?
question.conflict: Column “{{.A}}” is written in two ways, as in {{.B}} and in {{.C}}. Which is right? The rows that are written the other way will be rows to fix.
question.percent: Column “{{.C}}” has the percentage {{.B}}. How should percentages be saved?
question.encoding: The file does not say how its accented letters are written. Which of these looks right?
question.sheet: The workbook has several sheets. Which one do you want to deliver?
question.delimiter: What separates the columns of this file?
question.columns: We do not recognise these columns of your file. What does each one hold?
question.lacking: "Required, and not found yet: {{.A}}"
question.clash: The columns {{.A}} are each taken for “{{.B}}”, and only one can be. Choose which.
question.header_row: Which row holds the headings of the columns? The rows above it will be left out.
question.label_rows:
  one: This row, just below the headings, looks like descriptions or units. Is it data?
  other: These rows, just below the headings, look like descriptions or units. Are they data?
question.footer:
  one: The last row looks like a total or a note. Is it data?
  other: The last rows look like a total or notes. Are they data?
quoted: “{{.A}}”
column: Column {{.A}}
choice.dmy: "{{.A}} (day first)"
choice.mdy: "{{.A}} (month first)"
choice.ymd: "{{.A}} (year first)"
choice.decimals: "{{.A}} is between {{.B}} and {{.C}} (it has decimals)"
choice.thousands: "{{.A}} is {{.B}} (it is in thousands)"
choice.fraction: "As fractions: {{.A}}"
choice.number: "As they are written: {{.A}}"
choice.windows-1252: "{{.A}} (Windows, the most common)"
choice.macintosh: "{{.A}} (Mac)"
choice.cp850: "{{.A}} (MS-DOS)"
choice.comma: A comma
choice.semicolon: A semicolon
choice.tab: A tab
choice.bar: A vertical bar
choice.leave_out: Leave this column out
choice.is: "{{.A}} is {{.B}}"
choice.becomes: "{{.A}} becomes {{.B}}"
choice.misfit: "{{.A}} is a mistake to fix"
choice.mark_comma: "Decimals follow a comma: {{.A}}"
choice.mark_point: "Decimals follow a point: {{.A}}"
choice.round: They are rounded
choice.refuse: Their rows are to fix, and nothing is rounded
choice.joined: Rows {{.A}} to {{.B}} together
choice.no_header: "None: the first row is data"
choice.not_data:
  one: No, leave it out
  other: No, leave them out
choice.data:
  one: Yes, it is data
  other: Yes, they are data
choice.label_rows.none: The data starts right away
choice.label_rows:
  one: One row is not data
  other: "{{.A}} rows are not data"
choice.footer.none: The data goes on to the last row
choice.footer:
  one: The last row is not data
  other: The last {{.A}} rows are not data
reading: How the file was read
reading.see: Check how the file was read
reading.intro: If something here is not what you meant, change it. The file is then checked again, and you need not send it.
reading.change: Change
reading.again: Check the file again
reading.passed_over: "Left out:"
rounded:
  one: "One value of “{{.B}}” is rounded: {{.C}}."
  other: "{{.A}} values of “{{.B}}” are rounded. For example, {{.C}}."
setting.sheet: Sheet
setting.encoding: Accented letters
setting.delimiter: Between the columns
setting.header_row: Headings
setting.label_rows: Below the headings
setting.footer: End of the table
setting.columns: Columns
setting.date_order: Dates in “{{.A}}”
setting.decimal: Numbers in “{{.A}}”
setting.percent: Percentages in “{{.A}}”
setting.rounding: Values with too many decimals in “{{.A}}”
list: Reference list
list.see: See the list
list.intro: The reference list. Write a code in your file exactly as it is here.
list.search: Part of a code or name
list.button: Search
list.none: No code was found.

history: History
history.intro: Every file that {{.A}} has sent.
history.none: No file has been sent yet.
history.recent: Your organisation’s latest files
history.all: The whole history
history.file: File
history.when: Last activity
history.rows: Rows
history.state: Status
history.newer: Newer
history.older: Older
deliveries: Supervision
deliveries.intro: Who has delivered what.
deliveries.share:
  one: "{{.A}} of {{.B}} organisations has delivered"
  other: "{{.A}} of {{.B}} organisations have delivered"
deliveries.org: Organisation
deliveries.last: Last delivery
deliveries.files:
  one: "{{.A}} file delivered"
  other: "{{.A}} files delivered"
deliveries.rows: In the table now
deliveries.total:
  one: "{{.A}} row in all"
  other: "{{.A}} rows in all"
deliveries.to_fix:
  one: "{{.A}} row to fix"
  other: "{{.A}} rows to fix"
deliveries.refused:
  one: "{{.A}} file refused"
  other: "{{.A}} files refused"
deliveries.closed: No longer takes part
deliveries.retired: No longer collected
deliveries.nothing: Nothing yet
deliveries.unfinished: "{{.A}} under way"

error: That did not work
error.home: Back to the start
error.unauthorized: You are signed out. Sign in again, and then try once more.
error.token: "Send a valid token, as Authorization: Bearer TOKEN."
error.cross_origin: The request came from another site, so it was refused.
error.not_found: There is nothing at this address.
error.old_link: This link has been used or is too old. Ask the portal’s administrator for a new one.
error.bad_request: "Part of the request is not understood: {{.A}}"
error.wrong_state: The upload’s state does not allow this. If it has rows to fix, confirming it needs without_rejects=true.
error.too_large: The file is larger than {{.A}}. Zip it, or split it in two.
error.full: The space for your organisation’s files is full. Tell the portal’s administrator.
error.storage: The portal cannot reach the place where it keeps files. Nothing is wrong with yours. Try again later, or tell the portal’s administrator.
error.cut_short: The file did not arrive whole. Check your connection, and send it again.
error.no_file: No file came with the request. It belongs in a multipart form, in the part named “file”.
error.no_changes: This upload has no changes to show.
error.no_workbook: A workbook cannot hold these changes exactly. Download them as CSV.
error.expired: The file is old, and has been deleted with its changes.
error.other_preview: The upload’s preview has changed. Look at it again.
error.closed: This dataset is no longer open to your organisation, so nothing was saved.
error.no_rejects: This upload has no rows to fix.
error.internal: Something went wrong on our side. Try again in a moment.

# Pasting and mending
paste: Paste rows
paste.link: Paste rows from a spreadsheet
paste.intro: Select the cells in your spreadsheet, copy them, and paste them below. They are checked like a file.
paste.label: Your rows, with their headings
paste.order: If you leave the headings out, you will be asked what each column holds.
paste.file: Pasted rows
error.nothing_pasted: Nothing was pasted.
error.too_much_pasted: This is more than {{.A}}. Paste it in parts, or send it as a file.
resend: Nothing was taken yet
resend.lost: The portal could not be reached. What you entered is still here. Check your connection, and press the button again.
resend.signed_out: You had been signed out. This page holds what you entered, and sends it on when you sign in.
resend.signin: Sign in and go on
resend.kept: This page holds what you entered, so do not close it.
resend.pasted: What you pasted
resend.button: Try again

question.unnamed: These columns have no headings. What does each one hold?
question.suggested: Some answers are filled in as suggestions. Check them against the examples.
remembered: Remembered headings
remembered.link: Headings that your organisation has explained
remembered.intro: A file with the very same headings as an earlier one is read by the same answers, and its preview says so.
remembered.none: No answer about headings is remembered.
remembered.used: Columns were read as {{.A}} answered for an earlier file with the same headings.
remembered.ask_again: Forget this, and ask again
remembered.forget: Forget

mend: Correct the rows
mend.open:
  one: Correct the row here
  other: Correct the {{.A}} rows here
mend.left:
  one: "{{.A}} row is left to fix."
  other: "{{.A}} rows are left to fix."
mend.intro: Correct what you can, and have it checked again. Nothing is saved until you confirm.
mend.deletes: This file replaces what was delivered. If you leave out a row that is stored, confirming deletes it.
mend.by_value: Repeated mistakes
mend.by_row: Row by row
mend.values: Each of these values is wrong in several rows. Correct it once for all of them.
mend.rows:
  one: Row {{.B}}
  other: "{{.A}} rows: {{.B}}"
mend.near: Did you mean
mend.leave_out:
  one: Leave this row out
  other: Leave these {{.A}} rows out
mend.realign: The row is right as it is shown in these boxes
mend.shared: "{{.A}} rows repeat one another"
mend.keep_each: I will choose row by row
mend.keep_first: Keep the first of each, and leave out the others
mend.keep_last: Keep the last of each, and leave out the others
mend.partial: More rows will be shown once these are corrected.
mend.button: Check again
mend.go_on: Go on
mend.doubts:
  one: One correction is not taken yet
  other: "{{.A}} corrections are not taken yet"
mend.others: Your other corrections were taken.
mend.clash: Meanwhile {{.A}} has corrected this too. Which is right?
mend.clash_twin: Meanwhile {{.A}} has dealt with another row that stands for the same thing. What should become of this one?
mend.keep_row: Keep this row
mend.theirs: "From {{.A}}: {{.B}}"
mend.mine: "From you: {{.A}}"
mend.ambiguous: "{{.A}} can be read in two ways. Which is meant?"
mend.decimals: "{{.A}} (with decimals)"
mend.gone: Meanwhile this was dealt with, or the file was read in another way. Look at the rows again.
mend.too_late: This upload can no longer be corrected. It may have been confirmed or cancelled meanwhile.
mend.did_leave_out: Left out
mend.did_realign: Taken as shown
mend.did_keep_first: Left out, to keep the first of each
mend.did_keep_last: Left out, to keep the last of each
error.too_many_mends: This upload has too many corrections. Download its rows to fix, and correct them in a spreadsheet.
mended: "Corrected in the page by {{.A}}: {{.B}}."
mended.cells:
  one: "{{.A}} value changed"
  other: "{{.A}} values changed"
mended.realigned:
  one: "{{.A}} row taken as shown"
  other: "{{.A}} rows taken as shown"
mended.left_out:
  one: "{{.A}} row left out"
  other: "{{.A}} rows left out"
mends: Corrections
mends.intro: These were made in the page. The file itself stays as it was sent.
mends.see: See the corrections
mends.all: See all {{.A}} corrections
mends.none: Nothing was corrected in the page.
mends.take_back: Take back
deed.mended: Corrected by {{.A}}

# Stored rows
rows: Stored rows
rows.one: A stored row
rows.see: See the stored rows
rows.values: Values
rows.search: Search
rows.searched: "A search looks in: {{.A}}."
rows.search_all: Search all periods
rows.period: Period
rows.all_periods: All periods
rows.filters: Sort and filter
rows.order: Order
rows.sort: Sort by
rows.unsorted: The usual order
rows.ascending: "{{.A}}, ascending"
rows.descending: "{{.A}}, descending"
rows.any: Any
rows.true: "Yes"
rows.false: "No"
rows.test.is: Is
rows.test.has: Contains
rows.test.from: From
rows.test.to: To
rows.test.empty: Filled or empty
rows.empty.true: Empty
rows.empty.not_true: Filled
rows.chip.is: "{{.A}}: {{.B}}"
rows.chip.has: "{{.A}} contains “{{.B}}”"
rows.chip.from: "{{.A}} from {{.B}}"
rows.chip.to: "{{.A}} up to {{.B}}"
rows.chip.empty: "{{.A}}: {{.B}}"
rows.remove: "Remove this filter: {{.A}}"
rows.bad_filter: "“{{.A}}” cannot be read as {{.B}}."
rows.apply: Apply
rows.clear: Show all rows
rows.more_than: More than {{.A}} rows
rows.several_pages: Several pages of rows
rows.download: "Download:"
rows.replaces: A download has only the rows that were found. Sending it back would delete the others.
rows.spares: A download has only the rows that a file would replace.
rows.none: There are no rows yet.
rows.none_in: There are no rows for {{.A}} yet.
rows.none_found: No row was found.
rows.past_end: There is nothing further.
rows.pages: Pages
rows.first: First page
error.no_rows_workbook: A workbook cannot hold these rows exactly, or there are too many. Download them as CSV.

trail: History of this row
trail.insert: Added by {{.A}}
trail.update: Changed by {{.A}}
trail.delete: Deleted by {{.A}}
trail.elsewhere.insert: Added outside the portal
trail.elsewhere.update: Changed outside the portal
trail.elsewhere.delete: Deleted outside the portal
trail.unknown: The portal does not know when, or by whom.
trail.way.file: in a file
trail.way.form: in a form
trail.way.api: by a program
trail.row: row {{.A}}
trail.from: from
trail.to: to
trail.none: The portal has recorded no change to this row.
trail.predates: The row was already there. The portal has no record of who added it.
trail.by_values: These rows have no key, so this is what happened to any row with the same values.
trail.newer: Newer
trail.older: Older

# Forms
form.date_order: ymd # of dates in forms: dmy, mdy, or ymd to take neither for granted
form.date_placeholder: yyyy-mm-dd
form.by_form: Fill in a form
form.intro: Type one row at a time. What you type is kept as a draft until you save it.
form.add: Add a row
form.add_another: Add another row
form.edit: Change
form.editing: Change a row
form.home: Home
form.by_file: Send a file instead
form.stored_row: There is a stored row to compare with.
form.number: a number, such as {{.A}}.
form.done: Done
form.see: See it
form.save: Save
form.another: Save and add another
form.delete: Delete this row
form.saved: Saved
form.saved_row: "Saved: {{.A}}."
form.saved_gone: The row can no longer be shown.
form.optional: optional
form.no_answer: No answer
form.choose: Choose…
form.calendar: "Choose in a calendar: {{.A}}"
form.matches: Is it one of these?
form.new_code: "Add “{{.A}}” to the list as a new code"
form.search_hint: Type a code or a part of a name.
form.filled: "Required fields: {{.A}} of {{.B}} filled"
form.mistakes:
  one: Nothing is saved yet. One thing needs correcting.
  other: Nothing is saved yet. {{.A}} things need correcting.
form.fixed: This cannot be changed once the row is saved.
form.combines: "Stored now: {{.A}}. What you type is combined with that by the dataset’s rule, and you will see the result before it is saved."
form.feeds: This is used for a calculation and not stored. Leave it empty to keep the stored result.
form.default: If this is left empty, the database fills it in.
form.lost: The connection dropped, so we do not know whether this arrived. What you typed is still here. Press the button again, and it will not be saved twice.
form.busy: A file that has this row is being checked or saved, so yours is not saved yet. It is kept as a draft. Try again in a moment.
form.locked: This period is submitted, approved or closed, so nothing in it can be changed.
form.read_only: This dataset does not let a stored row be changed.
form.gone: The row that you were changing has been deleted. What you typed is below.
form.resaved: This form was saved once already, with other values. Look at that row first. Saving again does not undo it.
form.resumed: You had been signed out, so this is not saved yet. All that you typed is here.
mistake.date_order: This may be {{.A}} or {{.B}}. Write the month by its name.
mistake.decimal: This may be {{.A}} or {{.B}}. Write the one that you mean in that way.
mistake.unclear: This can be read in more than one way. Write it out in full.
mistake.fixed: This cannot be changed once the row is saved.
mistake.unknown_field: The dataset has no such field.
mistake.stale: The stored row is more recent than this, so it is kept.
mistake.declined: The dataset’s rules do not allow this change.
mistake.filtered: The dataset does not take a row with this value.
mistake.new_code: This code is not in the reference list. Correct it, or add it to the list.
mistake.key_taken: A row with these values is already stored.
mistake.referenced: Other rows depend on this one, so it cannot be deleted.
mistake.combined: "The dataset’s rule combines this with the stored value, which gives: {{.A}}. Send \"combine\": true to save that."

draft.kept: Draft kept
draft.offline: There is no connection. What you type is kept on this device, and will be sent when it is back.
draft.signed_out: You are signed out. What you type is kept on this device, and saving will ask you to sign in.
draft.refused: The portal cannot take the draft just now. What you type is kept on this device.
draft.unkept: The draft could not be kept. Leave this page open until it is saved.
draft.later: Finish later
draft.discard: Discard the draft
draft.discard_warning: What you typed here will be lost.
draft.discard_button: Yes, discard it
draft.continue: Continue
draft.take: Take over
draft.others: A colleague has started on this
draft.elsewhere: You also typed this in another tab or on another device
draft.untitled: New row
draft.by: "Draft by {{.A}}"
draft.open:
  one: One draft is not saved yet, and so is not delivered.
  other: "{{.A}} drafts are not saved yet, and so are not delivered."
draft.left: Your draft is kept. It is not delivered until you save it.
draft.discarded: The draft is discarded.

versus.changed: This row was changed meanwhile
versus.changed_intro: Someone saved other values after you opened the form. Nothing of yours is saved yet. Choose which to keep.
versus.taken: This row is already stored
versus.taken_intro: "{{.A}} was saved before, with other values. Nothing of yours is saved yet. Choose which to keep."
versus.typed: In your form
versus.stored: Stored now
versus.save: Save these choices
versus.amend: Go back to the form
versus.combined: Check the result
versus.combined_intro: The dataset’s rule works out these values from the stored ones and yours. Nothing is saved yet.
versus.becomes: "{{.A}} → {{.B}}"

delete: Delete this row?
delete.final: This cannot be undone.
delete.changed: This row was changed after you opened the page, and is not deleted. This is how it stands now.
delete.related:
  one: With it, {{.A}} row that depends on it is deleted or changed.
  other: With it, {{.A}} rows that depend on it are deleted or changed.
delete.button: Yes, delete it
delete.keep: Keep it
delete.done: The row is deleted.

held.signed_out: You had been signed out, so nothing is saved yet. Sign in, and you will find all that you typed.
held.failed: "{{.A}} What you typed is below."
held.other_org: This form was filled in for another organisation. Sign in with the account that opened it.
held.again: Try again
error.not_allowed: This dataset does not allow that.
error.key_stored: A row with this key is already stored.
error.changed: The row has changed since that version. Read it again.
error.busy: A file that has this row is being checked or saved. Try again in a moment.
error.key_reused: This Idempotency-Key came before with another request.
error.too_long: This is more than a form can take. Shorten the longest text.
error.too_many_drafts: You have too many drafts. Save or discard some of them.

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

# Reports
reports: Reports
reports.own: The figures come from your organisation’s rows.
reports.all: The figures come from every organisation’s rows.
reports.saved: Saved from Explore
reports.saved_by: Saved by {{.A}}
reports.gone: It uses something that the portal no longer has.
reports.explore: Choose what to count and how to group it, from menus. You can share the result, or save it here.
report: Report
report.org: Organisation
report.unit.day: "{{.A}} (day)"
report.unit.month: "{{.A}} (month)"
report.unit.year: "{{.A}} (year)"
report.rows: Rows
report.count: "{{.A}}, filled in"
report.sum: "{{.A}}, total"
report.avg: "{{.A}}, average"
report.min: "{{.A}}, lowest"
report.max: "{{.A}}, highest"
report.ratio: "{{.A}} ÷ {{.B}}"
report.by: "{{.A}}, by {{.B}}"
report.total: Total
report.overall: Overall
report.none: (none)
report.true: "Yes"
report.false: "No"
report.gap: no figure
report.gaps: A dash means that there is no figure. It is not a zero.
report.month: "{{.A}} {{.B}}" # month, year
report.large: "{{.A}}k {{.A}}M {{.A}}bn {{.A}}tn" # thousands, millions… on a chart's axis
report.filters: Filters
report.any: All
report.show: Show
report.clear: Clear the filters
report.approved: Approved data only
report.empty: No rows match, so there are no figures.
report.table: Figures
report.chart: "Chart: {{.A}}. Its figures are in the table."
report.others: Others
report.largest: The chart shows the {{.A}} largest of {{.B}}. The table has them all.
report.latest: The chart shows the latest {{.A}} of {{.B}}. The table has them all.
report.cut: These are the first {{.A}} of {{.B}} rows.
report.uncut: Show all the rows
report.coverage.submitted:
  one: "{{.A}} of {{.B}} organisations has submitted"
  other: "{{.A}} of {{.B}} organisations have submitted"
report.coverage.approved:
  one: "{{.A}} is approved"
  other: "{{.A}} are approved"
report.coverage.rows:
  one: "{{.A}} of {{.B}} organisations has rows"
  other: "{{.A}} of {{.B}} organisations have rows"
report.one.open: not submitted yet
report.one.submitted: submitted, and not approved yet
report.one.approved: approved
report.as_of: Computed
report.scanned: Changes made outside the portal are counted up to
report.outdated: Rows may have been changed outside the portal since these figures were computed. They are being computed again, so come back in a minute.
report.refresh: Compute again
report.refreshed: The figures have been computed again.
report.refreshing: The figures are being computed again. Come back in a minute.
report.print: Print
report.download: Download
report.explore: Change in Explore
report.delete: Delete this report
report.delete.sure: It will be gone for your colleagues too. No row is deleted.
report.delete.yes: Yes, delete it
report.deleted: The report is deleted.
report.saved: The report is saved.
explore: Explore
explore.by: Group by
explore.then: Then by
explore.measure: Figure
explore.also: And
explore.nothing: —
explore.ratio: Also divide the first figure by the second
explore.chart: Chart
explore.chart.line: Lines
explore.chart.bar: Bars
explore.chart.stacked: Stacked bars
explore.chart.none: No chart
explore.keep: Keep or share
explore.share: To share this view, send this page’s address. Each person sees the figures that they may see.
explore.title: Title
explore.save: Save as a report
explore.seen.org: Your organisation’s members will see it under Reports.
explore.seen.reviewers: The reviewers will see it under Reports.
error.computing: The figures are being computed. That takes a moment the first time, and after a large change.
error.too_many_groups: This would have more than {{.A}} rows. Group by something with fewer values, or add a filter.
error.too_slow: This takes longer than the portal allows. Add a filter, such as one period or one organisation.
error.exploring: Other questions are being answered. Try again in a moment.
error.bad_filter: A filter has a value that its field cannot have.
error.report_title: Give the report a title of at most {{.A}} characters.
error.report_title_taken: Another report has this title. Choose a different one.
error.reports_full: There are already {{.A}} saved reports. Delete one first.
explore.dataset: Dataset
