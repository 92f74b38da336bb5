package shape

import (
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
)

// The flags that say how a column is filled.
const (
	MapFlag     = "--map"
	ConstFlag   = "--const"
	ComputeFlag = "--compute"
	LookupFlag  = "--lookup"
)

// The flags that read fields, and fill no column.
const (
	whereFlag   = "--where"
	explodeFlag = "--explode"
	unpivotFlag = "--unpivot"
)

// A directive is one use of such a flag.
type directive struct {
	flag, column, value string
	origins             []*origin // of a --map, or one for each key of a --lookup
	sought              Lookup    // by a --lookup
}

func (d directive) String() string {
	if !slices.Contains([]string{whereFlag, explodeFlag, unpivotFlag}, d.flag) {
		return d.flag + " " + d.column + "=" + d.value
	}
	return d.flag + " " + d.value
}

// directives parses the options that fill columns, in a fixed order.
func directivesOf(o Options) ([]directive, error) {
	byFlag := map[string]map[string]string{MapFlag: o.Map, ConstFlag: o.Const, ComputeFlag: o.Compute, LookupFlag: o.Lookup}
	var all []directive
	for _, flag := range sortedKeys(byFlag) {
		for _, column := range sortedKeys(byFlag[flag]) {
			d := directive{flag: flag, column: column, value: byFlag[flag][column]}
			if err := d.parse(); err != nil {
				return nil, err
			}
			all = append(all, d)
		}
	}
	return all, nil
}

func (d *directive) parse() error {
	switch {
	case d.column == "" || d.flag != ConstFlag && strings.TrimSpace(d.value) == "":
		return report.Usagef("%s needs something on each side of the =", d)
	case d.flag == MapFlag:
		return d.addOrigin(d.value)
	case d.flag == LookupFlag:
		return d.parseLookup()
	}
	return nil
}

func (d *directive) addOrigin(text string) error {
	o, err := parseOrigin(text)
	if err != nil {
		return report.Usagef("%s: %v", d, err).Try("write a field's name, or a path such as $.user.id")
	}
	d.origins = append(d.origins, o)
	return nil
}

func (d *directive) parseLookup() (err error) {
	d.sought, err = ParseLookup(d.column, d.value)
	if err != nil {
		return err
	}
	for _, key := range d.sought.Keys {
		if err := d.addOrigin(key.Field); err != nil {
			return err
		}
	}
	return nil
}

// A Lookup is the value of a --lookup, with its names as they were typed.
type Lookup struct {
	Parent string
	Keys   []LookupKey
}

// A LookupKey is a column of the parent, and the field that holds its code.
type LookupKey struct{ Column, Field string }

// ParseLookup reads PARENT.KEY[:FIELD][,KEY:FIELD…], which is to fill column. A
// lone key's field is by default named after the parent, and others after their key.
func ParseLookup(column, text string) (l Lookup, err error) {
	parts := strings.Split(text, ",")
	for i, part := range parts {
		key, field, named := strings.Cut(strings.TrimSpace(part), ":")
		dot := strings.LastIndexByte(key, '.')
		if dot >= 0 && (i == 0 || key[:dot] == l.Parent) {
			l.Parent, key = key[:dot], key[dot+1:]
		}
		if l.Parent == "" || key == "" || named && field == "" {
			return l, report.Usagef("%s %s=%s does not name a parent and its key", LookupFlag, column, text).
				Try("write --lookup COL=PARENT.KEY[:FIELD][,KEY:FIELD…]")
		}
		if !named && len(parts) == 1 {
			field = strings.Trim(l.Parent[strings.LastIndexByte(l.Parent, '.')+1:], `"`)
		} else if !named {
			field = key
		}
		l.Keys = append(l.Keys, LookupKey{key, field})
	}
	return l, nil
}

// String returns l as ParseLookup reads it.
func (l Lookup) String() string {
	return l.Parent + "." + phrase.List(l.Keys, func(k LookupKey) string { return k.Column + ":" + k.Field })
}
