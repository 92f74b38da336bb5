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
