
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
