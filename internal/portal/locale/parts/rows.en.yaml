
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
