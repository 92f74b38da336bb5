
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
