package engine

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"
)

// This file has the property test's keys with several spellings, and its
// references from a table to itself.

const (
	caseless    = "text COLLATE caseless"
	caselessSQL = `CREATE COLLATION caseless (provider = icu, locale = '@colStrength=primary', deterministic = false)`
)

func (s tableShape) spelled() bool {
	return s.Lowered || s.KeyType == "citext" || s.KeyType == "numeric" || s.KeyType == caseless
}

// spell returns one of the ways to write key n.
func (s tableShape) spell(t *rapid.T, n int) string {
	switch {
	case s.KeyType == "citext", s.Lowered:
		return pick(t, "spelling", "key", "KEY") + strconv.Itoa(n)
	case s.KeyType == caseless:
		return pick(t, "spelling", "key", "KEY", "kéy") + strconv.Itoa(n)
	case s.KeyType == "numeric": // a number and its negative have one hash
		return strconv.Itoa((n/2+1)*(1-n%2*2)) + pick(t, "spelling", "", ".0", ".00")
	case s.KeyType == "text" && n == 0 && s.Code == "":
		return ""
	}
	return strconv.Itoa(n)
}

// meaning returns what the spellings of a column's value share.
func (s tableShape) meaning(column, value string) string {
	if column != "k" || !s.spelled() {
		return value
	}
	whole, _, _ := strings.Cut(value, ".")
	return strings.ReplaceAll(strings.ToLower(whole), "é", "e")
}

func (s *tableShape) drawSelfRef(t *rapid.T) {
	s.SelfRef = pick(t, "referenced", "k", "id", "k", "b")
	switch {
	case s.SelfRef == "b":
		s.SecondUnique = "UNIQUE (b)"
	case s.SelfRef == "id":
		s.SerialID, s.Code = true, pick(t, "code", "k", "b")
	case !s.Composite && oneIn(t, 3, "looked up"):
		s.Code = pick(t, "code", "b", "k")
	}
}

func (s tableShape) parentType() string {
	switch {
	case s.SelfRef == "b":
		return "text"
	case s.SelfRef == "k" && s.KeyType != "bigint":
		return s.KeyType
	}
	return "int"
}

func (s tableShape) selfRefDDL() string {
	switch {
	case s.SelfRef == "":
		return ""
	case s.SelfRef == "id":
		return " REFERENCES t (id), UNIQUE (id)"
	case s.SelfRef == "k" && s.Composite:
		return ", FOREIGN KEY (k2, p) REFERENCES t (k2, k)"
	}
	return fmt.Sprintf(" REFERENCES t (%s)", s.SelfRef)
}

// thread has most rows refer to an earlier one, and some of the dirty to any. A key's
// rows often keep their parent, so that they can be folded.
func (s tableShape) thread(t *rapid.T, rows []inputRow, dirty bool) {
	named, latest := s.SelfRef, map[string]string{}
	if s.Code != "" {
		named = s.Code
	}
	for i, in := range rows {
		if _, has := in.values["p"]; !has {
			continue
		}
		last := i - 1
		switch {
		case dirty && oneIn(t, 8, "ahead"):
			last = len(rows) - 1
		case s.Code == "" && oneIn(t, 8, "itself"):
			last = i
		}
		parent, again := latest[in.values["k"]]
		if !again || oneIn(t, 2, "moved") {
			parent = null
			candidates := slices.DeleteFunc(slices.Clone(rows[:last+1]), func(r inputRow) bool { return s.Composite && r.values["k2"] != in.values["k2"] })
			if len(candidates) > 0 && !oneIn(t, 5, "root") {
				parent = value(candidates[len(candidates)-1-rapid.IntRange(0, len(candidates)-1).Draw(t, "parent")].values, named)
			}
		}
		if parent != null && named == "k" && s.spelled() && s.KeyType != "numeric" && oneIn(t, 4, "respelled") {
			parent = s.spell(t, number(strings.TrimLeft(parent, "keyKEYé")))
		}
		in.values["p"], latest[in.values["k"]] = parent, parent
	}
}

// lookUp returns a row with its parent in place of that one's code, if there is exactly one.
// An id is the row's place in the table.
func (m *model) lookUp(in modelRow) (_ modelRow, found bool) {
	s := m.shape
	if s.Code == "" || value(in, "p") == null {
		return in, true
	}
	var parents []string
	for i, row := range m.rows {
		if row[s.Code] != null && s.meaning(s.Code, row[s.Code]) == s.meaning(s.Code, in["p"]) {
			parents = append(parents, map[string]string{"id": strconv.Itoa(i + 1), "k": row["k"]}[s.SelfRef])
		}
	}
	if len(parents) != 1 {
		return nil, false
	}
	in = maps.Clone(in)
	in["p"] = parents[0]
	return in, true
}

// leavesNoOrphan reports whether all rows would have their parents, with row in place of the one at self.
func (m *model) leavesNoOrphan(row modelRow, self int) bool {
	s, rows := m.shape, append(slices.Clone(m.rows), row)
	if self >= 0 {
		rows = slices.Delete(rows, self, self+1)
	}
	return s.SelfRef == "id" || !slices.ContainsFunc(rows, func(child modelRow) bool {
		return child["p"] != null && !slices.ContainsFunc(rows, func(parent modelRow) bool {
			return parent[s.SelfRef] != null && s.meaning(s.SelfRef, parent[s.SelfRef]) == s.meaning(s.SelfRef, child["p"]) &&
				(s.SelfRef != "k" || !s.Composite || parent["k2"] == child["k2"])
		})
	})
}
