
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
