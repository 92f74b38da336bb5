package report

import "slices"

// RowByRow counts the rows that the server applied one at a time for some reason.
type RowByRow struct {
	Rows   int64  `json:"rows"`
	Reason string `json:"reason"`
}

// AddRowByRow adds counts to a list that has each reason once.
func AddRowByRow(list []RowByRow, more ...RowByRow) []RowByRow {
	for _, m := range more {
		at := slices.IndexFunc(list, func(r RowByRow) bool { return r.Reason == m.Reason })
		if at < 0 {
			list = append(list, m)
		} else {
			list[at].Rows += m.Rows
		}
	}
	return list
}
