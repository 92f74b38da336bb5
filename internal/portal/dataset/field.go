package dataset

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/shape"
)

// A Field is one column of the files that people send.
type Field struct {
	Name        string // as the load's options know it
	Label, Help locale.Text
	Aliases     []string

	Column *catalog.Column // that it fills; nil if only an expression or a path reads it
	Type   *catalog.Type
	Lookup bool // its values are the codes of another table's rows
	Key    bool
	// Required fields need a value in a new row, and Needed ones a column in every file.
	Required, Needed bool
	// Steady is true when a default or on_update may fill it, and gives the same rows the same value each time.
	Steady bool

	rules []*rule
	order string // of its dates, if the configuration gives one
	list  *list
	shows []string // the columns of the list that the configuration names
}

// Spellings returns the field's name, labels and aliases.
func (f *Field) Spellings() []string {
	return slices.Concat([]string{f.Name}, slices.Collect(maps.Values(f.Label)), f.Aliases)
}

// Fields are some of a dataset's, in its order.
type Fields []*Field

// Where returns the fields that keep accepts.
func (fs Fields) Where(keep func(*Field) bool) Fields {
	return slices.DeleteFunc(slices.Clone(fs), func(f *Field) bool { return !keep(f) })
}

// Names returns the name of each field.
func (fs Fields) Names() (names []string) {
	for _, f := range fs {
		names = append(names, f.Name)
	}
	return names
}

// Of returns the fields that fill a column.
func (fs Fields) Of(column string) Fields {
	return fs.Where(func(f *Field) bool { return f.Column != nil && f.Column.Name == column })
}

// find returns the first item that is accepts, or nil.
func find[T any](items []*T, is func(*T) bool) *T {
	i := slices.IndexFunc(items, is)
	if i < 0 {
		return nil
	}
	return items[i]
}

// Field returns the field of that name, or nil, as it does if d is nil.
func (d *Dataset) Field(name string) *Field {
	if d == nil {
		return nil
	}
	return find(d.Fields, func(f *Field) bool { return f.Name == name })
}

// KeyFields returns the fields that make up a row's key, or nil if an expression
// or a path has a part in it.
func (d *Dataset) KeyFields() (fields Fields) {
	for _, c := range d.key {
		own := d.Fields.Of(c.Name)
		if _, ok := d.Options.Const[c.Name]; !ok && len(own) == 0 && c != d.owner {
			return nil
		}
		fields = append(fields, own...)
	}
	return fields
}

// FieldsUnder returns the fields whose columns a constraint or index reads.
func (d *Dataset) FieldsUnder(constraint string) Fields {
	numbers := d.Table.ConstraintColumns[constraint]
	for _, index := range d.Table.Indexes {
		if index.Name == constraint {
			numbers = index.Uses
		}
	}
	return d.Fields.Where(func(f *Field) bool {
		return f.rule(constraint) != nil || f.Column != nil && slices.Contains(numbers, f.Column.Number)
	})
}

// SubjectOf returns, as a list, what people know the values of a column by: the one
// field that fills it, or else the column.
func (d *Dataset) SubjectOf(column string) []string {
	if fields := d.Fields.Of(column); len(fields) == 1 {
		return fields.Names()
	}
	return []string{column}
}

// Subject returns what a load's options call something that SubjectOf returns.
func (d *Dataset) Subject(name string) (subject string, known bool) {
	if f := d.Field(name); f != nil && f.Column != nil && len(d.Fields.Of(f.Column.Name)) == 1 {
		return f.Column.Name, true
	}
	return name, cmp.Or(d.Options.Compute[name], d.Options.Map[name], d.Options.Lookup[name]) != ""
}

// Label returns a field's label, or its name if d is nil or no longer has it.
func (d *Dataset) Label(field string, l locale.Language) string {
	if d.Field(field) == nil {
		return field
	}
	return d.Field(field).Label.In(l)
}

// namesAny returns a function that reports whether its argument is a spelling
// of one of names, by the rules of a load. It is not safe for concurrent use.
func namesAny(names ...string) func(string) bool {
	return shape.Known(new(catalog.Table), shape.Options{Ignore: names})
}

func (d *Dataset) findFields() error {
	o := d.Options
	ignored, needed := shape.Ignores(o), namesAny(append(slices.Clone(o.UpdateColumns), o.Newer)...)
	d.guarded = []string{OwnerField}
	for _, c := range d.Table.Columns {
		key := slices.Contains(d.key, c)
		f := Field{Name: c.Name, Column: c, Type: c.Type, Key: key, Required: key || c.Required()}
		f.Needed = key || needed(c.Name) && o.OnUpdate[c.Name] == ""
		_, constant := o.Const[c.Name]
		switch origin, l := o.Map[c.Name], d.lookups[c]; {
		case l != nil:
			for i, name := range l.fields {
				f.Name, f.Type, f.Lookup, f.Needed = name, l.keys[i].Type, true, true
				d.addField(f)
			}
		case origin == record.FileField, origin == record.LineField:
		case origin != "":
			f.Name, f.Needed = origin, true
			d.addField(f)
		case o.Compute[c.Name] != "":
		case c == d.owner || constant || c.Generated || !c.CanInsert && !key || c.DrawsIDs && !key || ignored(c.Name):
			d.guarded = append(d.guarded, c.Name)
		default:
			d.addField(f)
		}
	}
	exploded := shape.ExplodedField(o)
	if exploded != "" && !namesAny(slices.Concat(d.guarded, d.Fields.Names())...)(exploded) {
		d.addField(Field{Name: exploded, Type: catalog.Text})
	}
	if err := d.nameFields(); err != nil {
		return err
	}
	staged := namesAny(append(shape.FieldsNamed(shape.Options{Where: o.Where}), exploded)...)
	for _, f := range d.Fields {
		f.Needed = f.Needed || staged(f.Name)
	}
	return nil
}

func (d *Dataset) addField(f Field) {
	if d.Field(f.Name) == nil && !isPath(f.Name) {
		first, size := utf8.DecodeRuneInString(f.Name)
		f.Label = locale.Text{locale.English: string(unicode.ToUpper(first)) + strings.ReplaceAll(f.Name[size:], "_", " ")}
		f.order = cmp.Or(d.Options.ColumnDateOrder[f.Name], d.Options.DateOrder)
		d.Fields = append(d.Fields, &f)
	}
}

func isPath(origin string) bool { return strings.HasPrefix(origin, "$") }

// readsOtherFields reports whether an option takes values from fields that fill no column themselves.
func (d *Dataset) readsOtherFields() bool {
	return len(d.Options.Compute) > 0 || d.Options.Where != "" || d.Options.Expands() || slices.ContainsFunc(slices.Collect(maps.Values(d.Options.Map)), isPath)
}

// nameFields applies the configuration's labels, given by field or by column.
func (d *Dataset) nameFields() error {
	for _, named := range d.Dataset.Fields {
		name := named.Entry.Key
		byColumn := d.Fields.Of(name)
		if d.Field(name) == nil && len(byColumn) == 1 {
			name = byColumn[0].Name
		} else if d.readsOtherFields() && !namesAny(d.guarded...)(name) {
			d.addField(Field{Name: name, Type: catalog.Text})
		}
		f := d.Field(name)
		if f == nil {
			return named.Entry.Unknown(d.Fields.Names()...)
		}
		f.Help, f.Aliases, f.shows = named.Help, named.Aliases, named.Show
		if named.Label != nil {
			f.Label = named.Label
		}
	}
	return nil
}
