package flags

import (
	"reflect"
	"slices"
	"testing"

	"github.com/spf13/pflag"

	"github.com/pgpour/pgpour/internal/spec"
)

func TestEveryOptionHasItsFlagInEachFrontEndThatTakesIt(t *testing.T) {
	for _, f := range spec.Fields {
		field, _ := reflect.TypeFor[spec.Options]().FieldByName(f.Name)
		if field.Type.Kind() == reflect.Func {
			continue
		}
		for _, frontEnd := range f.FrontEnds {
			var o spec.Options
			for _, g := range Of(frontEnd, &o) {
				if flag := g.Lookup(f.Flag); flag != nil {
					for _, text := range []string{"1", "a=b", "1s"} {
						if flag.Value.Set(text) == nil && !reflect.ValueOf(o).FieldByName(f.Name).IsZero() {
							break
						}
					}
				}
			}
			if reflect.ValueOf(o).FieldByName(f.Name).IsZero() {
				t.Errorf("%s has no flag --%s that sets %s", frontEnd, f.Flag, f.Name)
			}
		}
	}
}

func TestEveryFlagOfALoadIsAnOption(t *testing.T) {
	for _, g := range all(new(spec.Options)) {
		g.VisitAll(func(flag *pflag.Flag) {
			if !slices.ContainsFunc(spec.Fields, func(f spec.Field) bool { return f.Flag == flag.Name }) {
				t.Errorf("no field of spec.Options has the tag flag:%q", flag.Name)
			}
		})
	}
}
